"""Records in each state that a review looks for, and a human at a real terminal."""

import datetime
import os
import re
import signal
import sys

import pexpect

from kbhooks.actions.confirm import confirm
from kbhooks.recall.catalog import get_record
from tests.repo import APP

CITED = ("--evidence", "src/app.py:L3-L5")
TWINS = ("Purge the zebra cache nightly", "Nightly purge the zebra cache")


def days_ago(days):
    return (datetime.date.today() - datetime.timedelta(days)).isoformat()


def commit_on(repo, day):
    when = f"{day}T12:00:00"
    return repo.commit(env={"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when})


def path_of(record_id):
    return f"kb/solutions/{record_id}.md"


def rewrite(repo, record_id, old, new):
    text = repo.read(path_of(record_id))
    assert old in text
    repo.write(path_of(record_id), text.replace(old, new))


def add_old(repo, title, *options, days=100, **fields):
    record = repo.add(title, *options, **fields)
    text = re.sub(r"(?m)^(created|updated): .*", rf"\1: {days_ago(days)}", repo.read(path_of(record)))
    repo.write(path_of(record), text)
    commit_on(repo, days_ago(days))
    return record


def add_twins(repo):
    """As two branches leave them, since `add` would refuse the second."""
    first, second = add_old(repo, TWINS[0], days=101), "nightly-purge"
    repo.write(path_of(second), repo.read(path_of(first)).replace(*TWINS))
    commit_on(repo, days_ago(100))
    return first, second


def vouch(repo, record_id):
    confirm(repo.project, get_record(repo.project, record_id), at_terminal=True)
    return record_id


def change_the_code(repo):
    repo.write("src/app.py", APP.replace("hello", "howdy"))
    repo.git("commit", "-qm", "Say howdy", "src/app.py")


def queued(repo, *options):
    records = repo.kb("review", "--json", *options).json["records"]
    return [(one["id"], *(reason["name"] for reason in one["reasons"])) for one in records]


def label(repo, record_id):
    return repo.kb("show", record_id, "--json").json["label"]


class Human:
    """`screen` is what was printed since the last key."""

    def __init__(self, repo, *options, **env):
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "kbhooks", "review", *options],
            cwd=repo.path,
            env=os.environ | {"NO_COLOR": "1", "VISUAL": ""} | env,
            encoding="utf-8",
            timeout=120,
            # A test run under nohup would pass its deafness on.
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        self._read()

    @property
    def keys(self):
        return "".join(re.findall(r"\[(\w)\] ", self.screen.splitlines()[-1]))

    @property
    def code(self):
        self.child.close()
        return self.child.exitstatus

    def press(self, *keys):
        for key in keys:
            self.child.send(key)
            self._read()
        return self.screen

    def _read(self):
        self.child.expect([r"\[q\] quit > ", r"go back\): ", r"\[[Yy]/[Nn]\]: ", pexpect.EOF])
        self.screen = self.child.before + ("" if self.child.after is pexpect.EOF else self.child.after)
        if self.child.match_index == 0:
            # A key that comes before the terminal is in raw mode would be dropped.
            assert self.child.waitnoecho()
        assert "Traceback" not in self.screen, self.screen
