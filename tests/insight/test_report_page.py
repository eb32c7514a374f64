"""The report in a browser. First a team lead's jobs, each from a file, from a server and on a phone."""

import os
import re
import shlex
import shutil
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.insight import shop
from tests.insight.notes import log, note
from tests.repo import IN_CI, Repo

pytestmark = pytest.mark.e2e

HOSTILE = (
    "</script><!--<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">{{7*7}}"
)
STALE, FAILING = "Receipts greet the buyer and state the VAT", "Rates load without the network"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet, env=dict(os.environ))


@pytest.fixture
def visit(browser):
    """Opens a page. A request for any other, a script error or a blocked resource fails the test."""
    faults, context = [], browser.new_context()

    def opened(url, size=DESKTOP):
        page = context.new_page()
        page.set_viewport_size(size)
        page.on(
            "request", lambda one: one.url.partition("#")[0] == url.partition("#")[0] or faults.append(one)
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(url)
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture
def open_report(visit, repo):
    return lambda size=DESKTOP: visit((repo / repo.kb("report", "--json").json["path"]).as_uri(), size)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder, and the address at which it is served."""
    folder = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(params=["file", "server", "phone"])
def page(request, visit, site, tmp_path):
    """The shop's report, which the first test to need it writes."""
    folder, served = site
    path, size = folder / "shop.html", PHONE if request.param == "phone" else DESKTOP
    if not path.exists():
        shop.fill(repo := Repo.create(tmp_path / "shop", store=True))
        repo.kb("report", "-o", path)
    page = visit(f"{served}/shop.html" if request.param == "server" else path.as_uri(), size)
    assert overflow(page) == 0
    yield page
    assert overflow(page) == 0


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def titles(page):
    return page.locator("#records strong").all_text_contents()


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    return titles(page)


def chip(page, name):
    return page.get_by_role("button", name=re.compile(rf"^{name} [\d,]+$"))


def read(page, title, within="#records"):
    page.locator(within).get_by_role("link", name=title).click()
    expect(page.locator("article h2")).to_have_text(title)
    assert overflow(page) == 0
    return page.get_by_role("article")


def facts(record):
    return dict(zip(*(record.locator(tag).all_text_contents() for tag in ("dt", "dd")), strict=True))


def test_see_what_the_memory_did(page):
    def listed(name):
        return [
            " ".join(one.split())
            for one in page.get_by_role("region", name=name).locator("li").all_text_contents()
        ]

    expect(page.locator("#met")).to_be_in_viewport()
    assert listed("7 repeats met with a record")[0] == "The orders migration blocks on a lock 4 times"
    assert listed("1 failure repeats without a record") == [f"{shop.UNRECORDED} 3 sessions"]
    earning = listed("5 records earn their place")
    assert earning[:2] == [
        "Store money as whole cents 9 times",
        "Dump the database before a migration 6 times",
    ]
    rule = facts(read(page, "Dump the database before a migration", "#earning").locator(".rule"))
    assert rule == {"when command": "alembic upgrade*", "then": "require", "first command": "make dump"}


def test_see_what_is_new_this_week_and_who_wrote_it(page):
    chip(page, "new this week").click()
    rows = dict(zip(titles(page), page.locator("#records .muted").all_text_contents(), strict=True))
    unlanded, undated = "Coupons expire at midnight in the shop's zone", "Staging is reset each night"
    assert set(rows) == {STALE, FAILING, unlanded, undated, "Round a split refund last"}
    assert [title for title, row in rows.items() if "not landed" in row] == [unlanded]
    assert f"created {shop.days_ago(0)} · release-bot" in rows[undated]
    assert "uncommitted" in rows["Round a split refund last"]
    told = facts(read(page, "Round a split refund last"))
    author = [told[name] for name in ("created", "written by", "on branch", "for the goal")]
    assert author == [shop.days_ago(2), "codex", "fix-refunds", "Make split refunds add up"]

    page.get_by_role("link", name="← Records").click()
    chip(page, "new this week").click()
    chip(page, "changed this week").click()
    assert titles(page) == ["The payment sandbox charges twice"]
    told = facts(read(page, "The payment sandbox charges twice"))
    assert (told["created"], told["changed"]) == (shop.days_ago(60), shop.days_ago(0))
    search(page, "Tuesdays")
    assert facts(read(page, "Releases are cut on Tuesdays"))["created"] == shop.days_ago(30)


def test_find_the_record_for_an_error_line(page):
    for title, error in list(shop.LONG.values())[::13]:
        assert search(page, f"  {error}")[0] == title
        assert page.locator(".excerpt").first.text_content() == error
    assert search(page, "CAUSE17X") == [shop.LONG["cart-7"][0]]
    assert search(page, "closingzones6x word") == [shop.LONG["zones-6"][0]]
    assert page.locator(".excerpt mark").all_text_contents() == ["word", "closingzones6x"]
    # Each long record has both words in its text, and most are newer than this one.
    assert search(page, "cents money")[0] == "Store money as whole cents"
    assert page.get_by_role("status").text_content() == "301 of 309 records"


def test_read_a_long_record_to_its_end_and_follow_its_links(page):
    assert page.locator("#cut").count() == 0
    search(page, "zones-9")
    body = read(page, shop.LONG["zones-9"][0]).locator(".body")
    assert len(body.inner_text()) > 15_000
    assert body.inner_text().endswith("closingzones9x.")
    assert body.get_by_role("heading").all_text_contents() == ["Problem", "Solution", "What we tried"]
    assert body.locator("strong").text_content() == "only under load"
    assert '    raise SettingsError("<too few>")' in body.locator("pre").text_content()
    expect(body.get_by_role("cell", name="5", exact=True)).to_have_css("text-align", "right")
    assert "Press <kbd>Ctrl</kbd>" in body.inner_text()
    for link, title in [
        ("the first case", shop.LONG["billing-0"][0]),
        ("money-is", "Store money as whole cents"),
    ]:
        body.get_by_role("link", name=link).click()
        expect(page.locator("article h2")).to_have_text(title)


def test_see_why_a_record_is_in_doubt_and_what_mends_it(page):
    assert titles(page)[:2] == page.locator("#doubtful li a").all_text_contents() == [FAILING, STALE]
    record = read(page, STALE, "#doubtful")
    reasons = record.locator(".reasons li").all_text_contents()
    assert reasons == ["src/app.py:L3-L5 changed", "src/rates.py:L1-L2 changed"]
    assert record.locator("del").all_inner_texts()[1] == "- VAT = 20\n"
    assert record.locator("ins").all_inner_texts()[1] == "+ VAT = 21\n"
    record.get_by_role("button", name="Copy").first.click()
    mend = page.evaluate("getSelection().toString()").strip()
    assert re.fullmatch(r"kbhooks verify \S+ --evidence src/app.py:L3-L5 --evidence src/rates.py:L1-L2", mend)
    page.go_back()
    proof = read(page, FAILING, "#doubtful").locator(".proof").inner_text()
    assert re.search(r"sh check.sh\s+It failed with exit code 3 .*\s+the rates come from a server now", proof)


def test_send_a_colleague_a_view_or_a_record(page, visit):
    page.get_by_role("searchbox").press_sequentially("queue")
    chip(page, "error").click()
    page.get_by_role("combobox").select_option("Newest first")
    view, listed = page.url, titles(page)
    assert len(listed) == 30
    read(page, listed[20])
    expect(visit(page.url).locator("article h2")).to_have_text(listed[20])
    assert titles(visit(view)) == listed
    page.reload()
    expect(page.locator("article h2")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_role("link", name=listed[20])).to_be_in_viewport()
    page.reload()
    expect(page.get_by_role("link", name=listed[20])).to_be_in_viewport()
    assert (titles(page), page.get_by_role("searchbox").input_value()) == (listed, "queue")
    expect(chip(page, "error")).to_have_attribute("aria-pressed", "true")
    for _ in ("order", "kind", "search"):
        expect(page.locator("#met")).to_be_hidden()
        page.go_back()
    expect(page.locator("#met")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_counts_follow_the_search_and_the_other_filters(repo, open_report):
    note(repo, "menu", "Café menu caching", kind="decision", created="2026-03-04")
    note(repo, "locks", "Database locks", body="Each worker needs a cache file.", created="2026-03-03")
    note(repo, "ports", "Ports clash", status="stale")
    page = open_report()

    def counts():
        return [
            chip(page, name).locator("b").text_content()
            for name in ("solution", "decision", "stale", "unverified")
        ]

    for query, expected in [("CAFE", 1), ("cach", 2), ("worker cache", 1), ("(*", 0), ("", 3)]:
        assert len(search(page, query)) == expected
        assert page.get_by_role("status").text_content() == f"{expected} of 3 records"
    assert counts() == ["2", "1", "1", "2"]
    chip(page, "solution").click()
    assert (titles(page), counts()) == (["Ports clash", "Database locks"], ["2", "1", "1", "1"])
    assert (search(page, "cach"), counts()) == (["Database locks"], ["1", "1", "0", "1"])


def test_the_keyboard_reaches_a_record_and_returns_to_its_row(repo, open_report):
    for number in range(60):
        note(repo, f"n{number:02}")
    page = open_report()
    page.get_by_role("button", name="Show more").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=titles(page)[51])).to_be_focused()
    page.go_back()
    expect(page.locator("#records a").nth(51)).to_be_focused()


def test_an_address_that_names_nothing_does_no_harm(repo, open_report, visit):
    note(repo, "a&b=c+d #é%", "Odd name")
    page = open_report()
    url = page.url
    read(page, "Odd name")
    expect(visit(url + "#record=gone").get_by_role("article")).to_contain_text("gone was not live")
    assert titles(visit(url + "#order=constructor&%zz")) == ["Odd name"]
    page = visit(url + "#label=stale")
    page.get_by_role("link", name="show all").click()
    expect(page.get_by_role("status")).to_have_text("1 of 1 records")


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


def test_a_records_text_stays_text(repo, open_report):
    fields = {"tags": [HOSTILE], "symptoms": [HOSTILE], "written_by": {"goal": HOSTILE}, HOSTILE[:9]: HOSTILE}
    record_id = note(repo, '"><img src=x>', HOSTILE, HOSTILE, status="stale", stale_reason=HOSTILE, **fields)
    log(repo, {"time": int(time.time()), "what": "rule", "id": record_id})
    page = open_report()
    assert (page.title(), search(page, "onerror")) == ("app: memory report", [HOSTILE])
    assert read(page, HOSTILE).locator(".body").inner_text() == HOSTILE
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_an_empty_memory_shows_first_steps_that_work(repo, open_report):
    commands = (
        open_report(PHONE).get_by_role("region", name="No records yet").locator("code").all_inner_texts()
    )
    for command in commands:
        repo.spawn(*shlex.split(command)[1:])
    assert titles(open_report()) == ["Run the tests through make"]


def test_it_fits_a_phone_and_follows_the_dark_setting(repo, open_report):
    wide = f"{'y' * 3000}\n\n```\n{'z' * 300}\n```\n\n{'| cell ' * 40}|\n{'|---' * 40}|"
    note(repo, "long", "x" * 300, body=wide, created=shop.days_ago(0), written_by={"runtime": "w" * 99})
    page = open_report(PHONE)
    assert overflow(page) == 0
    read(page, "x" * 300)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 27)")


@pytest.mark.slow
def test_at_18000_records_every_one_is_found_and_the_page_says_what_it_cut(repo, open_report):
    for number in range(17_999):
        body = "Some words about the work. " * 90
        note(repo, f"note-{number}", f"Lesson n{number}x", body, symptoms=[f"Error e{number}x"])
    note(repo, "short", body="All of it is here.")
    page = open_report()
    assert (repo / ".kbhooks/local/report.html").stat().st_size < 25_000_000
    assert page.locator("*").count() < 3000
    assert "the 17,999 longest records is cut after 555 characters" in page.locator("#cut").inner_text()
    assert search(page, "Error e17998x") == ["Lesson n17998x"]
    notice = read(page, "Lesson n17998x").locator(".notice").inner_text()
    assert "1,875 characters. The whole text is in kb/solutions/note-17998.md" in notice
    search(page, "short")
    assert read(page, "Short").locator(".notice").count() == 0
