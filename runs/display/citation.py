"""How to cite a run: as plain text, BibTeX and CSL-JSON."""

import json
import re
from dataclasses import dataclass
from datetime import date
from typing import Self

from django.utils import timezone

from kernelindex.lib.bibtex import bibtex_name, bibtex_note, bibtex_title
from kernelindex.lib.tex import escape
from kernelindex.lib.web.links import url_to
from runs.display import warnings
from runs.display.figures import format_figure, known_statistic, metric_title
from runs.manifests.identity import DIGEST_PREFIX
from runs.manifests.metrics import LATENCY
from runs.models import Run

_JSON = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Citation:
    key: str
    title: str
    author: str
    note: str
    url: str
    observed: date
    accessed: date

    @classmethod
    def of(cls, run: Run) -> Self:
        figure = _figure_in_words(run) if run.figure else run.status
        host = f" ({run.machine})" if run.machine else ""
        author = run.credit or run.source.name
        if run.provenance.is_local:
            author += " (local copy)"
        sentences = [
            *_warnings_in_words(run),
            *_origin_in_words(run),
            f"Workload: {run.group.workload.label}",
            f"{run.evidence.capitalize()} evidence",
            f"Digest {run.digest}",
        ]
        # Its licence asks that the notice goes wherever the figure does.
        if run.provenance.is_relayed:
            sentences += [f"Licence: {run.source.licence or 'unknown'}", f"Credit: {run.source.credit.rstrip('.')}"]
        return cls(
            key=f"kernelindex-{run.digest.removeprefix(DIGEST_PREFIX)[:12]}",
            title=one_line(
                f"{run.operation.title}, {run.implementation.title}: {figure} on {run.group.environment.gpu}{host}"
            ),
            author=one_line(author),
            note=one_line(". ".join(sentences)),
            url=url_to("run", run.id),
            observed=run.observed_at.date(),
            accessed=timezone.now().date(),
        )

    @property
    def text(self) -> str:
        return (
            f"{self.author} ({self.observed.year}). {self.title}. KernelIndex. {self.note}. {self.url} "
            f"(accessed {self.accessed})."
        )

    @property
    def bibtex(self) -> str:
        fields = {
            "author": bibtex_name(self.author),
            "title": bibtex_title(self.title),
            "year": self.observed.year,
            "howpublished": "KernelIndex",
            "url": self.url,
            "urldate": self.accessed,
            "note": bibtex_note(f"{self.note}. Accessed {self.accessed}"),
        }
        # No style prints it. In one piece, it can be searched for.
        if digests := re.findall(rf"{DIGEST_PREFIX}[0-9a-f]{{64}}", self.note):
            fields["digest"] = digests[-1]
        # biblatex's alphabetic style would make a label of letters at which pdflatex stops.
        if not escape(self.author).isascii():
            fields["label"] = "KI"
        body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
        return f"@misc{{{self.key},\n{body}\n}}"

    @property
    def csl_json(self) -> str:
        item = {
            "id": self.key,
            "type": "dataset",
            "title": self.title,
            "author": [{"literal": self.author}],
            "publisher": "KernelIndex",
            "issued": {"date-parts": [self.observed.timetuple()[:3]]},
            "accessed": {"date-parts": [self.accessed.timetuple()[:3]]},
            "URL": self.url,
            "note": self.note,
        }
        lines = (f'  "{name}": {_JSON.encode(value)}' for name, value in item.items())
        return "[{\n" + ",\n".join(lines) + "\n}]"


def _warnings_in_words(run: Run) -> list[str]:
    sentences = warnings.sentences_of(run)
    return [f"{each} by a later commit" if each == "Superseded" and run.later_commit else each for each in sentences]


def _origin_in_words(run: Run) -> list[str]:
    if not run.sender:
        return []
    commit = f", commit {run.commit}" if run.commit else ""
    return [f"Project {run.sender.name}, branch {run.branch}{commit}"]


def _figure_in_words(run: Run) -> str:
    """Such as "1.63 ms mean" or "10.0 µs geomean score"."""
    assert run.figure
    words = f"{format_figure(run.figure, run.metric)} {known_statistic(run.group.statistic)}".rstrip()
    return words if run.metric == LATENCY else f"{words} {metric_title(run.metric)}"


def one_line(text: str) -> str:
    is_plain = text.isprintable() and "  " not in text
    return (text if is_plain else re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)).strip()
