"""Notes for the recall tests, and short ways to ask what is recalled."""

import json
import time

from benchmarks.notes import write_notes
from kbhooks.core.files import TICK_SECONDS
from kbhooks.project import logs
from kbhooks.recall.index import access
from kbhooks.recall.search import recall
from kbhooks.records.stores.store import SMALL_STORE

LOCKED = ("Test database is locked under xdist", "Workers share one SQLite file; give each its own.")
OTHERS = [
    ("Uploads time out behind the proxy", "The proxy closes idle connections after sixty seconds."),
    ("Invoices round half to even", "Tax is computed on decimal cents, never on floats."),
    ("Thumbnails come out rotated", "Pillow ignores the EXIF orientation unless it is applied."),
    ("Cron jobs run in UTC", "The scheduler ignores the account's timezone."),
    ("Webhook signatures need the raw body", "Parsing the payload first changes its bytes."),
    ("Login redirects loop on Safari", "The cookie needs SameSite set to Lax."),
    ("Docker layers miss the cache", "Copying the whole tree precedes the dependency install."),
    ("Emails land in spam", "The sending domain lacks a DKIM record."),
    ("Search ignores accents", "The collation folds diacritics on purpose."),
    ("Feature flags are cached for a minute", "A toggle reaches the fleet only after the refresh."),
    ("CSV exports open garbled in Excel", "It needs a byte order mark to detect the encoding."),
    ("Pagination skips rows", "Offsets shift while rows are inserted; use a keyset cursor."),
    ("Fonts flash on first paint", "Preload the two weights that the header shows."),
    ("Terraform state drifts", "Someone edits the load balancer in the console."),
    ("Redis evicts sessions", "The instance is shared with the page cache."),
    ("Staging has no payment gateway", "A stub answers with a fixed receipt."),
    ("Translations fall back to German", "The locale list is sorted before it is matched."),
    ("Metrics lag by an hour", "The collector batches samples on disk."),
    ("Kafka rebalances stall consumers", "A slow handler outlasts the poll interval."),
]


def text_of(title, summary="", body="", kind="solution", **keys):
    fields = {"format": 1, "kind": kind, "title": title, "summary": summary or f"{title}.", **keys}
    front = "".join(f"{key}: {_quoted(value)}\n" for key, value in fields.items())
    return f"---\n{front}---\n{body}\n"


def _quoted(value):
    """As YAML, which takes neither a raw control character nor an escaped surrogate pair."""
    plain = json.dumps(value, ensure_ascii=False)
    return plain if plain.isprintable() else json.dumps(value)


def note(repo, name, *fields, **keys):
    return repo.write(f"kb/solutions/{name}.md", text_of(*fields, **keys))


def fill(repo, count):
    for number, other in enumerate(OTHERS[:count]):
        note(repo, f"other-{number}", *other)


def make_large(repo):
    """A store past the size at which every file is looked at, indexed. Returns a prompt for each note."""
    prompts = write_notes(repo / "kb", SMALL_STORE + 100)
    settle(repo)
    return prompts


def settle(repo):
    """Index the store once its files are too old to be looked at again for that reason alone."""
    time.sleep(2 * TICK_SECONDS)
    access.refresh(repo.project, thorough=True)


def recalled(repo, prompt, **settings):
    return [hit.record.id for hit in recall(repo.project, prompt, **settings)]


def found(repo, *arguments):
    return [hit["id"] for hit in repo.kb("find", "--json", *arguments).json["hits"]]


def logged(repo):
    return "\n".join(entry["cause"] for entry in logs.entries(repo.project, logs.ERRORS))
