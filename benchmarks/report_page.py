"""What the page of `kbhooks report` costs to write, to load in Chromium and to search; and `review`.

python -m benchmarks.report_page [COUNT]...
"""

from __future__ import annotations

import shutil
import statistics
import sys
import time

from playwright.sync_api import Browser, sync_playwright

from benchmarks.bench_repo import bench_repo, table
from benchmarks.notes import write_notes

_SEARCHES = 10
# From a change of the search box until the list is laid out.
_SEARCH = """(words) => {
  const [box, started] = [document.getElementById("search"), performance.now()];
  box.value = words;
  box.dispatchEvent(new Event("input"));
  if (!document.getElementById("records").offsetHeight) throw new Error(`nothing has ${words}`);
  return performance.now() - started;
}"""


def measure(browser: Browser, count: int) -> list[str]:
    with bench_repo() as repo:
        write_notes(repo.path / "kb", count)
        repo.commit()
        repo.shell("kbhooks find timeout")
        written, path = repo.shell("kbhooks report"), repo.path / ".kbhooks/local/report.html"
        page, started = browser.new_page(), time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#records li")
        loaded = time.perf_counter() - started
        titles = page.locator("#records strong").all_text_contents()[:_SEARCHES]
        # A first letter is in every record, so it is the most work.
        first, *later = (page.evaluate(_SEARCH, words) for words in ("e", *titles))
        page.close()
        return [
            f"{count:,}",
            f"{written.seconds:.1f} s",
            f"{written.peak_megabytes:.0f} MB",
            f"{path.stat().st_size / 1e6:.1f} MB",
            f"{loaded:.1f} s",
            f"{first:.0f} ms",
            f"{statistics.median(later):.0f} ms",
            f"{repo.shell('kbhooks review --json --since 2000-01-01').seconds:.1f} s",
        ]


def report(*counts: int) -> str:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        rows = [measure(browser, count) for count in counts or (400, 18_000)]
    page = ["write the page", "peak memory", "size", "load", "first search", "later searches"]
    return table(["records", *page, "`review --json`"], rows)


if __name__ == "__main__":
    print(report(*map(int, sys.argv[1:])))
