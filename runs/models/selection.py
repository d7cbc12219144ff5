"""The shapes of a primitive on one GPU, in one dtype, pass and variant. It has no table of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runs.models.fastest_known import FastestKnown, FastestKnownQuerySet, fastest_known_id, selection_id, selection_url
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase


@dataclass(frozen=True)
class BaseSelection:
    """Which shapes are meant. The primitives' pages and the search each add what they know of them."""

    primitive: str
    device_id: str
    device_name: str
    dtype: str
    pass_name: str
    variant: str

    @property
    def has_usual_pass(self) -> bool:
        return self.pass_name == PRIMITIVES[self.primitive].usual_pass

    def url(self, axes: Mapping[str, int] | None = None, **others: str) -> str:
        more: dict[str, int | str] = {**(axes or {}), **others}
        return selection_url(self.primitive, self.device_id, self.dtype, self.pass_name, self.variant, **more)

    def case(self, sizes: Sequence[int]) -> PrimitiveCase:
        axes = dict(zip(PRIMITIVES[self.primitive].axes, sizes, strict=True))
        return PrimitiveCase(self.primitive, axes, self.dtype, self.pass_name, self.variant)

    def id_of(self, sizes: Sequence[int]) -> int:
        """Of this shape's fastest known."""
        key = PrimitiveCase.key_of(self.primitive, self.pass_name, self.dtype, self.variant, sizes)
        return fastest_known_id(key, self.device_id)

    def rows(self) -> FastestKnownQuerySet:
        return FastestKnown.objects.filter(selection=self.id)

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        return self.primitive, self.device_id, self.dtype, self.pass_name, self.variant

    @property
    def id(self) -> int:
        return selection_id(*self.key)
