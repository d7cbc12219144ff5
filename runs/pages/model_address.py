"""A pasted model's sizes as the parameters of an address, so that its plan can be shared although nothing is stored."""

from django.http import QueryDict
from pydantic import ValidationError

from kernelindex.lib.web.paging import BadParameter
from runs.vocabulary.models.sizes import Sizes, first_fault

_LISTS = ("unquantized", "towers")


def as_parameters(sizes: Sizes) -> list[tuple[str, str]]:
    given = sizes.model_dump(exclude_defaults=True).items()
    return [(name, ",".join(value) if name in _LISTS else str(value).lower()) for name, value in given]


def sizes_from(asked: QueryDict) -> Sizes:
    given = {name: asked.get(name, "") for name in Sizes.model_fields if asked.get(name)}
    try:
        return Sizes.model_validate({name: text.split(",") if name in _LISTS else text for name, text in given.items()})
    except ValidationError as error:
        raise BadParameter("The sizes in this address", f"{first_fault(error, {})}.") from None
