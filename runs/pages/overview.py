"""The picture of one GPU, on the home page and on the GPU's own: a row of dots for each primitive and dtype."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from kernelindex.lib.web.charts import TONES, Axis, Dot, Look, Series, scattered
from runs.display.formatting import format_latency
from runs.display.looks import looks_of
from runs.display.roofline import share_in_words
from runs.display.warnings import KINDS, RunWarning, warnings_of
from runs.models import primitive_url
from runs.policy import caveats
from runs.queries.gpu_overview import SAMPLE_SIZE, Drawn, Line, lines_on, samples_of
from runs.vocabulary.primitives import PASSES, PRIMITIVES, variant_label

# A run can beat the estimate. Beyond this share it is drawn at the edge.
_AXIS = Axis.linear("Share of the floor", 1.08, [0, 0.25, 0.5, 0.75, 1], "{:.0%}".format)
_OTHER_MAKERS = "Others"


@dataclass(frozen=True)
class Row:
    line: Line
    drawn: list[Drawn]
    series: list[Series]

    @property
    def title(self) -> str:
        each = self.line.selection
        return ", ".join(filter(None, [PRIMITIVES[each.primitive].title, each.dtype]))

    @property
    def address(self) -> str:
        return self.line.selection.url()

    @property
    def details(self) -> str:
        each = self.line.selection
        unusual_pass = "" if each.pass_name == "forward" else PASSES[each.pass_name]
        return ", ".join(filter(None, [unusual_pass, variant_label(each.variant)]))

    @property
    def warnings_of_best(self) -> list[RunWarning]:
        """Nearly every run has a caveat. Those are left to its dot's label, and the page that it links to."""
        found = warnings_of(self.line.best.best) if self.line.best else []
        return [warning for warning in found if warning.code not in caveats.MESSAGES]

    @property
    def warnings_of_other_dots(self) -> list[RunWarning]:
        """Those that neither the best nor the leader shows. A dot's own label cannot be read on a phone."""
        shown = {warning.code for warning in (*self.warnings_of_best, *self.warnings_of_leader)}
        codes = {code for row in self.drawn for code in row.warnings}
        unshown = codes - shown - caveats.MESSAGES.keys()
        return [RunWarning.of_code(code) for code in KINDS if code in unshown]

    @property
    def warnings_of_leader(self) -> list[RunWarning]:
        return [RunWarning.of_code(code) for code in self.line.weak_claims]


@dataclass(frozen=True)
class Overview:
    rows: list[Row]
    legend: list[Series]
    axis: Axis = _AXIS
    most_dots: int = SAMPLE_SIZE


def overview_of(device_id: str) -> Overview:
    lines = lines_on(device_id)
    drawn = samples_of(lines)
    looks = _looks(Counter(row.maker for rows in drawn for row in rows))
    return Overview(
        rows=[Row(line, rows, _series(rows, device_id, looks)) for line, rows in zip(lines, drawn, strict=True)],
        legend=[Series(name, (), look) for name, look in looks.items()],
    )


def _looks(dots_by_maker: Counter[str]) -> dict[str, Look]:
    """The makers with the most dots first. Where colours run out, the rest share one."""
    names = [maker for maker, _ in dots_by_maker.most_common()]
    if len(names) > TONES:
        names = [*names[: TONES - 1], _OTHER_MAKERS]
    looks = looks_of(names)
    return {name: looks[name] for name in names}


def _series(rows: list[Drawn], device_id: str, looks: dict[str, Look]) -> list[Series]:
    dots = defaultdict(list)
    for index, row in enumerate(rows):
        dots[row.maker if row.maker in looks else _OTHER_MAKERS].append(_dot(row, device_id, index))
    return [Series(name, dots[name], look) for name, look in looks.items() if name in dots]


def _dot(row: Drawn, device_id: str, index: int) -> Dot:
    figures = f"{row.maker}: {format_latency(row.latency_ns)}, {share_in_words(row.floor_share, fits_cache=False)}"
    label = " · ".join([figures, *(KINDS[code].label for code in row.warnings)]) + f"\n{row.case.shape_label}"
    return Dot(min(row.floor_share, _AXIS.high), scattered(index), label, primitive_url(row.case, device_id))
