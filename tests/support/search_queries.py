"""The table of searches in tests/runs/search_queries.txt, and how an answer is held against a row."""

from typing import NamedTuple

from runs.queries.search.replies import Reply
from runs.search.answers import search
from tests.support.needs import PROJECT


class Expected(NamedTuple):
    query: str
    kind: str
    phrases: list[str]
    catalogs: list[str]


def expected_answers(catalog=None):
    """All of them, or those that a smaller catalog can answer too."""
    rows = []
    for line in (PROJECT / "tests/runs/search_queries.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            query, kind, phrases, *catalogs = (part.strip() for part in line.split("|"))
            rows.append(Expected(query, kind, phrases.split("; "), " ".join(catalogs).split()))
    return [row for row in rows if catalog is None or catalog in row.catalogs]


def in_words(text):
    """The kind of the answer, and all that it says."""
    answer = search(text)
    reply = Reply(text, answer)
    said = [*reply.lacks, *reply.notes, reply.subject, reply.summary]
    if answer.kind == "operations":
        said += [operation.title for operation in answer.operations]
    for top in answer.hits[:1]:
        said += [top.summary.title, *map(str, top.mismatches)]
    said += [f"contested: {hit.summary.title}" for hit in answer.contested]
    said += [f"also: {other.subject}" for other in reply.alternatives]
    return ("" if answer.is_exact else "~") + answer.kind, " | ".join(said)


def wrong_answers(rows):
    """By query, what was said instead."""
    answers = ((row, *in_words(row.query)) for row in rows)
    return {
        row.query: f"{kind}: {said}"
        for row, kind, said in answers
        if kind != row.kind or not all(phrase in said for phrase in row.phrases)
    }
