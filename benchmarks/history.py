"""Times the pages of a project with a long, invented history: python -m benchmarks.history

It uses a throw-away SQLite, or under scripts/with-postgres that PostgreSQL.
"""

import argparse
import random
from dataclasses import replace
from datetime import timedelta
from itertools import chain, count, islice

from benchmarks.uncached import print_times_of, site_in_this_process


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.history", description="Times a project's history.")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--commits", type=int, default=1000)
    options = parser.parse_args()
    with site_in_this_process():
        publish_latest_commits(options.cases)
        add_past_commits(options.commits - 1)
        print_times()


def publish_latest_commits(cases: int) -> None:
    """One on the main branch, and one on another."""
    from benchmarks import synthetic
    from runs.manifests.identity import make_slug
    from runs.publish import publish
    from sources.kit import build
    from sources.submissions.origins import OriginMarker, Target

    project = build.project("Synthetic history", "https://example.org/history")
    target = Target(make_slug(project.metadata.name, project.digest), project, "main")
    entries = list(islice(chain.from_iterable(map(synthetic.operation_entries, count())), cases))
    owned = [replace(each, provenance=each.provenance.model_copy(update={"owner": "synthetic"})) for each in entries]
    for branch, commit in (("main", "a" * 40), ("other", "b" * 40)):
        marker = OriginMarker(target, {"commit": commit, "branch": branch}, "synthetic")
        publish([marker.apply(entry, marker.case_of(entry)) for entry in owned])


def add_past_commits(commits: int) -> None:
    """Copies of the main branch's rows with 2% noise. Publishing a million runs would take far longer."""
    from django.db import connection, transaction

    from runs.models import Run

    latest = Run.objects.filter(is_off_main=False).first()
    assert latest and latest.commit_sent_at
    is_postgresql = connection.vendor == "postgresql"
    new_id = "CAST(%(id)s || substr(CAST(id AS text), 9) AS uuid)" if is_postgresql else "%(id)s || substr(id, 9)"
    changed = {
        "id": new_id,
        "digest": f"CAST(%(digest)s || substr(digest, 5) AS {'bytea' if is_postgresql else 'BLOB'})",
        "commit": "%(commit)s",
        "commit_sent_at": "%(at)s",
        "published_at": "%(at)s",
        "figure": "figure * (0.965 + 0.07 * ((latency_ns * %(seed)s) %% 1009) / 1009)",
        "superseded_by": "id",
        "rank": "NULL",
        "position": "NULL",
        "floor_share": "NULL",
    }
    names = [str(field.column) for field in Run._meta.concrete_fields]
    columns = ", ".join(map(connection.ops.quote_name, names))
    values = ", ".join(changed.get(name, connection.ops.quote_name(name)) for name in names)
    rng = random.Random(0)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE latest AS SELECT * FROM runs_run WHERE NOT is_off_main")
        for age in range(commits, 0, -1):
            at = connection.ops.adapt_datetimefield_value(latest.commit_sent_at - timedelta(hours=age))
            parameters = {"id": f"{commits - age:08x}", "commit": rng.randbytes(20).hex(), "at": at}
            statement = f"INSERT INTO runs_run ({columns}) SELECT {values} FROM latest"
            cursor.execute(
                statement, parameters | {"seed": rng.randrange(1, 1009), "digest": (commits - age).to_bytes(4)}
            )
        if is_postgresql:
            cursor.execute("ANALYZE")


def print_times() -> None:
    from runs.display.commits import case_path
    from runs.models import Run

    run = Run.objects.of_projects().listed().filter(status="passed").earliest("history_key")
    past = Run.objects.filter(implementation=run.implementation_id, superseded_by=run.id).earliest("id")
    project, case = f"/projects/{run.project_slug}", case_path(run)
    routes = {
        "The project's page": project,
        "The same for another branch": f"{project}?branch=other",
        "A page of its cases": f"{project}/cases",
        "The same, filtered": f"{project}/cases?filter=x300+bf16",
        "One case, with all its commits": case,
        "The same as CSV": f"{case}?format=csv",
        "A page of the API": f"/api/v1{project}/history",
        "A past commit's run": past.get_absolute_url(),
    }
    print_times_of(routes)


if __name__ == "__main__":
    main()
