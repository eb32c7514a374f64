import json
import os
import re
import shutil
import time

import pytest

from tests.insight.notes import TOKEN, log, note
from tests.repo import IN_CI

HOSTILE = (
    "</script><!--<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">{{7*7}}"
)


def rows_in(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def test_by_default_the_checkout_stays_clean(repo):
    note(repo, "release-checklist")
    repo.commit()
    path = repo.kb("report", "--json").json["path"]
    assert [row["id"] for row in rows_in(repo / path)] == ["release-checklist"]
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.fault(32)
def test_it_leaves_out_retired_records_and_masks_secrets(repo, tmp_path):
    note(repo, "old-way", status="deprecated")
    note(repo, "deploy", body=f"Use {TOKEN} for now.")
    repo.kb("report", "--output", tmp_path / "new" / "r.html")
    assert [row["body"] for row in rows_in(tmp_path / "new" / "r.html")] == ["Use [masked] for now."]


def test_a_place_that_cannot_take_it_is_refused_with_a_hint(repo):
    assert "src is a folder" in repo.kb("report", "--output", "src", code=1).err
    assert "hint: kbhooks report --output" in repo.kb("report", "--output", "README.md/r.html", code=1).err


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet, env=dict(os.environ))


@pytest.fixture
def open_report(browser, repo):
    """Opens the report offline. Any further request, script error or blocked resource fails the test."""
    faults, requests = [], []
    context = browser.new_context(offline=True)

    def opened():
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.goto((repo / repo.kb("report", "--json").json["path"]).as_uri())
        return page

    yield opened
    context.close()
    assert (faults, len(requests)) == ([], 1)


def titles(page):
    return page.locator("#records strong").all_text_contents()


@pytest.mark.e2e
def test_records_are_searched_and_filtered_by_kind_and_label(repo, open_report):
    note(repo, "menu", "Café menu caching", kind="decision", created="2026-03-04")
    note(repo, "locks", "Database locks", body="Each worker needs a cache file.", created="2026-03-03")
    note(repo, "ports", "Ports clash", status="stale")
    page = open_report()
    assert titles(page) == ["Café menu caching", "Database locks", "Ports clash"]
    for query, expected in [("CAFE", 1), ("cach", 2), ("worker cache", 1), ("(*", 0), ("", 3)]:
        page.get_by_role("searchbox").fill(query)
        assert page.get_by_role("status").text_content() == f"{expected} of 3 records"
    page.get_by_role("button", name="solution 2").click()
    assert titles(page) == ["Database locks", "Ports clash"]
    page.get_by_role("button", name="stale 1").press("Enter")
    assert titles(page) == ["Ports clash"]


@pytest.mark.e2e
def test_what_needs_attention_leads_to_the_record_and_its_next_command(repo, open_report):
    repo.add("Greeting format", "--evidence", "src/app.py:L3-L5")
    note(repo, "release-checklist")
    repo.write("src/app.py", "pass\n")
    page = open_report()
    page.get_by_role("region", name="Stale or failing").get_by_role("button", name="Greeting format").click()
    assert "src/app.py:L3-L5" in page.locator("#records details[open]").inner_text()
    page.get_by_role("region", name="Waiting for confirmation").get_by_role("button").click()
    assert "kbhooks confirm release-checklist" in page.locator("#records details[open]").inner_text()


@pytest.mark.e2e
def test_the_plots_draw_the_logged_numbers(repo, open_report):
    note(repo, "loud"), note(repo, "calm", created="2026-04-01")
    now = int(time.time())
    used = [{"what": "recall", "ids": ["loud", "calm"]}] * 2 + [{"what": "reuse", "id": "calm"}]
    fired = [{"what": "rule", "id": "loud"}] * 40 + [{"what": "rule", "id": "calm"}] * 10
    log(repo, *({"time": now, **entry} for entry in used + fired))
    page = open_report()

    def size(selector, side):
        return page.locator(selector).bounding_box()[side]

    assert size("rect.recalled", "height") == pytest.approx(4 * size("rect.reused", "height"), rel=0.02)
    assert size("rect.noisy", "width") == pytest.approx(4 * size("rect.quiet", "width"), rel=0.02)
    assert page.locator("#growth td").all_text_contents() == ["2026-03", "1", "2026-04", "2"]
    assert page.get_by_role("img", name=re.compile(r"\w")).count() == 3


@pytest.mark.e2e
def test_note_text_stays_text(repo, open_report):
    record_id = note(
        repo, '"><img src=x>', HOSTILE, body=HOSTILE, tags=[HOSTILE], status="stale", stale_reason=HOSTILE
    )
    log(repo, {"time": int(time.time()), "what": "rule", "id": record_id})
    page = open_report()
    page.locator("#doubtful button").click()
    assert titles(page) == [page.locator("#records pre").inner_text()] == [HOSTILE]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == "app: memory report"


@pytest.mark.e2e
def test_an_empty_store_says_what_to_do(open_report):
    assert "kbhooks suggest" in open_report().get_by_role("status").text_content()


@pytest.mark.e2e
def test_it_fits_a_phone(repo, open_report):
    note(repo, "long", "x" * 300, body="y" * 3000)
    page = open_report()
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("#records summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.e2e
def test_at_18000_records_the_page_stays_small_and_every_record_is_found(repo, open_report):
    for number in range(18_000):
        note(repo, f"note-{number}", f"Lesson n{number}x", body="Some words about the work. " * 90)
    page = open_report()
    assert (repo / ".kbhooks/local/report.html").stat().st_size < 12_000_000
    assert page.locator("*").count() < 3000
    page.get_by_role("button", name="Show more").click()
    assert len(titles(page)) == 100
    page.get_by_role("searchbox").fill("n17999x")
    assert titles(page) == ["Lesson n17999x"]
