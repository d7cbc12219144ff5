import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.cast import PASSWORD
from tests.support.visits import Visitor, api, last_mailed_link, sign_in, staffed_site

pytestmark = pytest.mark.xdist_group("attestations site")


@pytest.fixture(scope="module")
def server():
    with staffed_site(env={"KERNELINDEX_GITHUB_CLIENT_ID": "an-id", "KERNELINDEX_GITHUB_SECRET": "a-secret"}) as server:
        yield server


@pytest.fixture(scope="module")
def leaders(server):
    return iter([run["id"] for run in api(server, "runs")["runs"] if run["rank"] == 1])


# What these visits store is tested on both databases in the other files here.
with_javascript = pytest.param(True, id="javascript", marks=pytest.mark.any_database)
without_javascript = pytest.param(False, id="plain", marks=pytest.mark.any_database)


@pytest.fixture(params=[with_javascript, without_javascript])
def new_page(browser, request):
    violations = []

    def make():
        page = browser.new_page(java_script_enabled=request.param)
        page.on(
            "console", lambda message: "Content Security Policy" in message.text and violations.append(message.text)
        )
        return page

    make.name = f"ada{int(request.param)}"
    yield make
    assert violations == []


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_from_signing_up_to_deleting_the_account(server, new_page, leaders):
    page, name, run_url = new_page(), new_page.name, f"{server.url}/runs/{next(leaders)}"
    page.goto(run_url)
    click(page, "Add a reproduction or note", "link")
    expect(page.get_by_role("link", name="Continue with GitHub")).to_be_visible()
    click(page, "sign up", "link")
    for field, value in {
        "username": name,
        "email": f"{name}@example.org",
        "password1": PASSWORD,
        "password2": PASSWORD,
    }.items():
        page.fill(f"[name={field}]", value)
    click(page, "Sign Up")

    page.get_by_label("Reproduced", exact=True).check()
    page.get_by_label("What you did and saw").fill("Ran it <b>twice</b>")
    page.get_by_label("Latency observed").fill("1,6")
    click(page, "Publish the note")
    expect(page.locator(".errorlist")).to_contain_text("Which unit")
    page.get_by_label("Latency observed").fill("1,6 ms")
    click(page, "Publish the note")
    expect(page.locator(".note")).to_contain_text("Ran it <b>twice</b>")
    assert page.url.startswith(run_url)
    click(page, "Withdraw")
    expect(page.get_by_text("No attestations yet.")).to_be_visible()

    page.goto(last_mailed_link(server, "/confirm-email/"))
    click(page, "Confirm")
    expect(page.get_by_role("status")).to_contain_text("You have confirmed")
    click(page, "Make a key →", "link")
    page.get_by_label("Name", exact=True).fill("laptop")
    click(page, "Make the key")
    headers = {"Authorization": f"Bearer {page.locator('#key').inner_text()}"}
    assert server.get("/api/v1/me", headers).status == 200
    click(page, "Back to your account", "link")
    click(page, "Revoke laptop")
    expect(page.get_by_role("status")).to_contain_text("revoked")
    assert server.get("/api/v1/me", headers).status == 401
    with page.expect_download() as download:
        click(page, "Download my data", "link")
    assert "Ran it" in download.value.path().read_text()

    click(page, "Sign out")
    page.goto(f"{server.url}/accounts/password/reset/")
    page.get_by_label("Email").fill(f"{name}@example.org")
    click(page, "Reset My Password")
    page.wait_for_url("**/done/")
    page.goto(last_mailed_link(server, "/password/reset/key/"))
    for field in ("password1", "password2"):
        page.fill(f"[name={field}]", PASSWORD)
    click(page, "Change Password")
    page.wait_for_url("**/done/")
    sign_in(page, server, name)
    click(page, "Delete my account", "link")
    page.get_by_label("Type your user name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Delete my account")
    expect(page.get_by_role("status")).to_contain_text("Your account is deleted")


@pytest.mark.parametrize("new_page", [without_javascript], indirect=True)
def test_from_a_report_to_a_retraction_and_back(server, new_page, leaders):
    visitor, moderator, run_url = new_page(), new_page(), f"{server.url}/runs/{next(leaders)}"
    visitor.goto(run_url)
    click(visitor, "Report an issue with this run", "link")
    visitor.get_by_label("Incorrect result").check()
    visitor.get_by_label("Details").fill("The clock was wrong")
    click(visitor, "Send the report")
    visitor.wait_for_url("**/reports/*")
    reference = visitor.locator("h1").inner_text().split()[-1]

    sign_in(moderator, server, "mod")
    click(moderator, "Admin", "link")
    click(moderator, "Reports", "link")
    moderator.get_by_label(f"Select {reference}").check()
    moderator.select_option("[name=action]", label="Retract the run")
    click(moderator, "Go")
    moderator.get_by_label("Reason").fill("Confirmed with upstream")
    click(moderator, "Retract the run")
    expect(moderator.locator(".messagelist")).to_contain_text("done for 1")
    visitor.reload()
    expect(visitor.locator(".notice")).to_contain_text("The run was retracted. Confirmed with upstream")
    visitor.goto(run_url)
    expect(visitor.locator(".notice.bad")).to_contain_text("Confirmed with upstream")

    moderator.goto(run_url.replace("/runs/", "/admin/runs/run/"))
    click(moderator, "Restore")
    moderator.get_by_label("Reason").fill("Upstream was right")
    click(moderator, "Restore")
    expect(moderator.locator(".messagelist")).to_contain_text("done for 1")
    visitor.reload()
    expect(visitor.locator(".headline")).to_contain_text("Rank 1")


# Made directly: every test here is one client, and would use up the limits of the others.
TROUBLE = """
from accounts.sign_in import FAILURES_PER_NAME
from attestations.notes import add_note
from attestations.reports import file_report

run = Run.objects.get(id="{run}")
for name in ("ada0", "ada1"):
    add_note(User.objects.create_user(f"rude-{{name}}"), run, kind="reproduced", body=f"Insult by {{name}}")
    for decision in ("Dismiss", "Resolve"):
        file_report(run, client=name, reporter=None, kind="other", body=f"{{decision}}-{{name}}")
for _ in range(FAILURES_PER_NAME.uses):
    FAILURES_PER_NAME.spend("guessed")
"""


@pytest.fixture(scope="module")
def troubled_run(server, leaders):
    run = next(leaders)
    made = server.site.run("shell", "--command", TROUBLE.format(run=run))
    assert made.returncode == 0, made.stderr
    return run


@pytest.mark.parametrize("new_page", [with_javascript], indirect=True)
def test_a_moderators_round(server, new_page, leaders, troubled_run):
    page, name, runs = new_page(), new_page.name, [next(leaders), next(leaders)]

    def act(listing, action, rows=1):
        """On every row of an admin list. Without a list, on the one that the last action came back to."""
        if listing:
            page.goto(f"{server.url}/admin/{listing}")
        expect(page.locator(".action-select")).to_have_count(rows)
        for box in page.locator(".action-select").all():
            box.check()
        page.select_option("[name=action]", label=action)
        page.click("button[name=index]")
        page.fill("[name=reason]", f"{action}, says {name}")
        page.press(".reason [type=submit]", "Enter")
        expect(page.locator(".messagelist .success")).to_contain_text(f"{action}: done for {rows}.")

    def shown(run):
        return server.get(f"/runs/{run}").body.decode()

    page.goto(f"{server.url}/runs/{troubled_run}")
    page.locator(".note", has_text=f"Insult by {name}").get_by_text("Report this note").click()
    page.get_by_label("Other").check()
    page.get_by_label("Details").fill(f"Abuse-{name}")
    click(page, "Send the report")
    expect(page.locator(".notice")).to_contain_text("waiting for a moderator")
    report_url = page.url

    page.goto(f"{server.url}/accounts/login/")
    page.get_by_label("Login").fill("guessed")
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_response(lambda response: response.status == 429):
        click(page, "Sign In")
    expect(page.locator("main")).to_contain_text(re.compile("Please wait.*Try again in", re.DOTALL))

    sign_in(page, server, "mod")
    for decision in ("Dismiss", "Resolve"):
        act(f"attestations/report/?q={decision}-{name}", decision)
    act(f"attestations/note/?q=rude-{name}", "Hide")
    assert f"Insult by {name}" not in shown(troubled_run)
    act(None, "Restore")
    assert f"Insult by {name}" in shown(troubled_run)
    act(f"attestations/report/?q=Abuse-{name}", "Hide the note and suspend its author")
    assert "rude-" + name in page.request.get(f"{server.url}/admin/attestations/member/?is_suspended__exact=1").text()
    page.goto(report_url)
    expect(page.locator(".notice")).to_contain_text("The note was hidden.")

    act(f"runs/run/?id__in={','.join(runs)}", "Put up a warning", rows=2)
    act(None, "Mark as disputed", rows=2)
    act(None, "Withhold source text and artifacts", rows=2)
    for run in runs:
        assert [event["kind"] for event in api(server, f"runs/{run}")["history"]] == ["warned", "disputed", "withheld"]
    operation = api(server, f"runs/{troubled_run}")["operation"]["slug"]
    act(f"runs/operation/?slug={operation}", "Put up a warning")
    assert f"Put up a warning, says {name}" in shown(troubled_run)


@pytest.mark.any_database
def test_buttons_that_wrap_on_a_phone_do_not_touch(server, browser):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    sign_in(page, server, "mod")
    page.goto(f"{server.url}/accounts/email/")
    first, last = (page.locator(f"[name=action_{name}]").bounding_box() for name in ("primary", "remove"))
    assert last["y"] - (first["y"] + first["height"]) >= 6


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def test_simultaneous_requests_give_one_note_and_never_pass_the_limit(server, leaders):
    run, user = next(leaders), Visitor(server, "root")

    def note(body):
        return lambda: user.open(f"/runs/{run}/notes/new", kind="reproduced", body=body)[0]

    assert at_once(*[note("Same")] * 8) == [200] * 8
    assert len(api(server, f"runs/{run}")["attestations"]) == 1
    assert sorted(at_once(*(note(str(number)) for number in range(24)))) == [200] * 19 + [429] * 5
    assert len(api(server, f"runs/{run}")["attestations"]) == 20


def test_two_moderators_at_once_give_one_outcome(server, leaders):
    run, first, second = next(leaders), Visitor(server, "root"), Visitor(server, "mod")
    Visitor(server).open(f"/runs/{run}/report", kind="other", body="Contested")
    queue = "/admin/attestations/report/"
    [key] = re.findall(r'name="_selected_action"\s+value="(\d+)"', first.open(f"{queue}?q=Contested")[1])
    replies = at_once(
        lambda: first.open(queue, action="retract", _selected_action=key, reason="One"),
        lambda: second.open(queue, action="dispute", _selected_action=key, reason="Other"),
    )
    assert sorted("done for 1" in text for _, text in replies) == [False, True]
    assert len(api(server, f"runs/{run}")["history"]) == 1
