"""The memory of an invented shop: 300 long records of another tool's, and a week of its agents' own."""

import json
import time
from datetime import date, timedelta
from itertools import product

from tests.insight.notes import log, note
from tests.repo import APP

SERVICES = """billing cart catalog checkout coupons exports gateway imports invoices ledger loyalty mailer
orders payouts pricing refunds returns reviews search sessions shipping stock taxes uploads vouchers wallet
warehouse webhooks wishlist zones"""
# The end of a title, and the error that it prints.
TROUBLES = [
    ("worker runs out of connections", "PoolTimeout: no free slot for {} after 30 s"),
    ("cache outlives a deploy", "KeyError: '{}_schema_v2'"),
    ("migration blocks on a lock", 'LockNotAvailable: relation "{}" is held'),
    ("tests depend on the time zone", "AssertionError: {}.closing_day is off by one"),
    ("client retries a finished call", "HTTP 409 Conflict (POST /{}/submit)"),
    ("image lacks its certificates", "SSLError: unable to verify {}.internal"),
    ("queue delivers twice", "IntegrityError: duplicate key in {}_events"),
    ("package imports in a circle", "ImportError: partially initialized {}/__init__.py"),
    ("job is killed for memory", "Killed: {}-nightly exited with code 137"),
    ("feed has a byte order mark", "JSONDecodeError: unexpected <U+FEFF> in {}.json"),
]
LONG = {
    f"{service}-{number}": (f"The {service} {title}", error.format(service))
    for service, (number, (title, error)) in product(SERVICES.split(), enumerate(TROUBLES))
}
UNRECORDED = "OSError: [Errno 28] No space left on device: 'build/wheels'"


def days_ago(count):
    return str(date.today() - timedelta(count))


def long_text(name, title, steps):
    tried = "".join(
        f"{step}. We ran it again with one setting changed, compared the two logs line by line, and wrote "
        "down what differed. Nothing did, so that setting is not the cause.\n"
        for step in range(1, steps + 1)
    )
    return f"""# {title}

## Problem

It shows **only under load**, and [the first case](billing-0.md) looked the same. See [[money-is-cents]].

## Solution

```python
if pool.size < workers:
    raise SettingsError("<too few>")
```

| setting | before | after |
|---|--:|:-:|
| `pool.size` | 5 | 40 |

Press <kbd>Ctrl</kbd> and C to stop the old worker.

## What we tried

{tried}
The last word on it is closing{name.replace("-", "")}x.
"""


def fill(repo):
    repo.configure("format: 1\nstores:\n- path: docs/solutions\n")
    for at, (name, (title, error)) in enumerate(LONG.items()):
        front = f"date: {days_ago(20 + at * at % 211)}\nsymptoms: [{json.dumps(error)}]\n"
        front += f"problem: It passes on a laptop, and fails in the pipeline.\nroot_cause: cause{at}x\n"
        repo.write(
            f"docs/solutions/{name}.md", f"---\n{front}---\n{long_text(name, title, 20 + at % 7 * 20)}"
        )
    repo.write("docs/solutions/old-undated.md", "# Releases are cut on Tuesdays\n\nAsk before a Friday.\n")
    note(repo, "money-is-cents", "Store money as whole cents", kind="decision", created=days_ago(90))
    note(repo, "sandbox", "The payment sandbox charges twice", created=days_ago(60))
    rule = {"when": {"command": "alembic upgrade*"}, "first": {"command": "make dump"}}
    note(repo, "dump-first", "Dump the database before a migration", created=days_ago(40), **rule)
    repo.write("src/rates.py", "VAT = 20\nREDUCED = 5\n")
    repo.write("check.sh", "test -f src/rates.py\n")
    repo.commit(env={"GIT_COMMITTER_DATE": f"{days_ago(30)}T12:00:00"})

    cited = ("--evidence", "src/app.py:L3-L5", "--evidence", "src/rates.py:L1-L2")
    repo.add("Receipts greet the buyer and state the VAT", *cited, summary="Both come from the code.")
    repo.add("Rates load without the network", "--proof", "sh check.sh", summary="They are in one file.")
    repo.write("docs/solutions/new-undated.md", "# Staging is reset each night\n\nKeep nothing there.\n")
    note(repo, "sandbox", "The payment sandbox charges twice", "Send a key.", created=days_ago(60))
    repo.commit(env={"GIT_AUTHOR_NAME": "release-bot"})
    repo.write("src/app.py", APP.replace("hello", "welcome"))
    repo.write("src/rates.py", "VAT = 21\nREDUCED = 5\n")
    repo.write("check.sh", "echo the rates come from a server now; exit 3\n")
    repo.kb("verify", code=1)
    repo.commit()

    author = {"runtime": "codex", "branch": "fix-refunds", "goal": "Make split refunds add up"}
    note(repo, "round-last", "Round a split refund last", created=days_ago(2), written_by=author)
    repo.worktree("coupons").add("Coupons expire at midnight in the shop's zone")
    _log_use(repo)


def _log_use(repo):
    now, ids = int(time.time()), list(LONG)
    used = [
        {"time": now - day * 86400, "what": "recall", "ids": ids[: 4 + day * 7 % 11]} for day in range(28)
    ]
    used += [{"time": now - day * 86400, "what": "reuse", "id": "money-is-cents"} for day in range(0, 27, 3)]
    used += [{"time": now, "what": "rule", "id": "dump-first"}] * 6
    for name, count in {"orders-2": 4, "cart-1": 2, "mailer-5": 1}.items():
        used += [{"time": now, "what": "met", "id": name, "failure": name}] * count
    log(repo, *sorted(used, key=lambda entry: entry["time"]))
    failures = [("disk", UNRECORDED)] * 3 + [("orders-2", LONG["orders-2"][1])] * 4
    lines = (
        json.dumps({"time": now, "what": key, "session": at, "line": line}) + "\n"
        for at, (key, line) in enumerate(failures)
    )
    repo.write(".kbhooks/local/failures.log", "".join(lines))
