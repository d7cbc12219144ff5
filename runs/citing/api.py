from typing import Literal

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView
from typing_extensions import TypedDict

from accounts.clients import client_of
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.citing.reopening import Reopened, State
from runs.citing.storing import MAX_SUBJECT_LENGTH, citable_table, cite
from runs.citing.tables import Row, Value
from runs.manifests.fields import format_instant


class CitedFlag(TypedDict):
    code: str
    label: str
    reason: str


class CitedRow(TypedDict):
    """`retracted`, `disputed` and `submittedBy` are as of today, and the rest as it stood. `values` is by column."""

    key: str
    name: str
    rank: int | None
    values: dict[str, Value]
    evidence: str
    warnings: list[CitedFlag]
    runs: list[str]
    details: dict[str, str]
    submittedBy: str | None
    retracted: str | None
    disputed: str | None


class CitedSource(TypedDict):
    slug: str
    name: str
    licence: str
    credit: str


class ChangedRow(TypedDict):
    key: str
    name: str
    change: Literal["gone", "new", "changed"]
    description: str


class SinceCited(TypedDict):
    """`state` is `gone` if there is no longer such a table, and `unknown` if today's could not be worked out."""

    state: State
    table: list[str]
    rows: list[ChangedRow]


class CitationForms(TypedDict):
    text: str
    bibtex: str
    cslJson: str


class Cited(TypedDict):
    id: str
    url: str
    digest: str
    citedAt: str
    kind: str
    subject: str
    title: str
    summary: str
    conditions: dict[str, str]
    warnings: list[str]
    rows: list[CitedRow]
    sources: list[CitedSource]
    since: SinceCited
    citation: CitationForms


class TableToCite(serializers.Serializer[None]):
    kind = serializers.CharField(max_length=100, help_text="Such as ranking, comparison, shape, shapes or leaderboard")
    subject = serializers.CharField(
        max_length=MAX_SUBJECT_LENGTH, help_text="Such as a ranking's comparison key, or run ids with spaces between"
    )


class Cite(APIView):
    @route("Keep a table as it stands, for good. The same state gives the same id", body=TableToCite, name="cite")
    def post(self, request: Request) -> Cited:
        table = citable_table(**validated(TableToCite, request.data))
        return _as_json(Reopened.of(cite(table, client_of(request))))


class CitedDetail(CatalogView):
    @route("A cited table as it stood, and what has changed since", key="The id that ends its address")
    def get(self, request: Request, key: str) -> Cited:
        return _as_json(Reopened.find(key))


def _as_json(cited: Reopened) -> Cited:
    table, citation, (state, changes) = cited.table, cited.citation, cited.today
    return {
        "id": cited.stored.id,
        "url": citation.url,
        "digest": cited.digest,
        "citedAt": format_instant(cited.stored.cited_at),
        "kind": table.kind,
        "subject": table.subject,
        "title": table.title,
        "summary": table.summary,
        "conditions": dict(table.conditions),
        "warnings": table.warnings,
        "rows": [_row(row, cited) for row in table.rows],
        "sources": [
            {"slug": each.slug, "name": each.name, "licence": each.licence, "credit": each.credit}
            for each in table.sources
        ],
        "since": {
            "state": state,
            "table": changes.of_table,
            "rows": [
                {
                    "key": each.row.key,
                    "name": each.row.name,
                    "change": each.what,
                    "description": " ".join(each.sentences),
                }
                for each in changes.of_rows
            ],
        },
        "citation": {"text": citation.text, "bibtex": citation.bibtex, "cslJson": citation.csl_json},
    }


def _row(row: Row, cited: Reopened) -> CitedRow:
    return {
        "key": row.key,
        "name": row.name,
        "rank": row.rank,
        "values": {column.name: row.cell(column).value for column in cited.table.columns},
        "evidence": row.evidence,
        "warnings": [{"code": flag.code, "label": flag.label, "reason": flag.reason} for flag in row.flags],
        "runs": row.runs,
        "details": dict(row.details),
        "submittedBy": cited.names.get(row.owner or cited.table.owner),
        "retracted": cited.retractions.get(row.key),
        "disputed": cited.disputes.get(row.key),
    }
