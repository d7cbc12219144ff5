import json
import logging
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from background.models import Task
from kernelindex.ops.logs import JsonFormatter
from reruns.models import Runner
from tests.support.cast import signed_in
from tests.support.needs import PROJECT
from tests.support.reruns import FakeRunner
from tests.support.web import words


@pytest.mark.any_database
def test_the_deployment_checks_pass_with_an_https_address(site):
    result = site.run(
        "check", "--deploy", "--fail-level", "WARNING", env={"KERNELINDEX_SITE_URL": "https://example.org"}
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.django_db
def test_a_requests_log_lines_are_json_with_its_id_and_no_private_link(client, caplog):
    caplog.set_level(logging.INFO, "kernelindex.requests")
    caplog.handler.setFormatter(JsonFormatter())
    replies = [client.get(path) for path in ("/records", "/reports/private-token")]
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert [(line["requestId"], line["status"]) for line in lines] == [
        (r["X-Request-Id"], r.status_code) for r in replies
    ]
    assert "private-token" not in caplog.text


@pytest.mark.django_db
def test_the_health_page_shows_what_is_behind(client):
    FakeRunner()
    long_ago = timezone.now() - timedelta(hours=3)
    Runner.objects.update(last_seen_at=long_ago)
    Task.objects.create(kind="send mail", queue="mail", due_at=long_ago)
    shown = words(signed_in("moderator").get("/admin/health/"))
    for part in ("mail 1 0 0 3 hours Is a worker running?", "liger never never Overdue", "3 hours ago offline"):
        assert part in shown
    assert client.get("/admin/health/").status_code == 302


def test_every_setting_is_in_the_operators_guide():
    named = set(re.findall(r'"(KERNELINDEX_\w+|[A-Z]+_URL)"', (PROJECT / "kernelindex/settings.py").read_text()))
    guide = (PROJECT / "docs/operators/operating.md").read_text()
    assert len(named) > 15
    assert [name for name in named if f"`{name}`" not in guide] == []
