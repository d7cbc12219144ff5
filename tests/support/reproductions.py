"""A run that was measured with the runner, and invented reproductions of it."""

from django.test import Client

from tests.support.cast import bearer
from tests.support.reruns import make_result, publish_measured

KERNEL = "class ModelNew: pass"


def measured_run(**changes):
    return publish_measured(**{"candidate": KERNEL, "measuredAt": "2026-01-02T03:04:05.000Z", **changes})


def post_reproduction(user, run, latency=1_000_000, body=None, **changes):
    sent = {"result": make_result(latency, **{"candidate": KERNEL, **changes}), "body": body}
    return Client().post(f"/api/v1/runs/{run.id}/reproductions", sent, "application/json", headers=bearer(user))
