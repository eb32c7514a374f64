"""fixtures/interface.txt lists what has been released. A line may go only if CHANGELOG.md announces it."""

import asyncio
import shlex

from kbhooks.cli.reference import every_command
from kbhooks.core.events import EVENTS
from kbhooks.mcp.server import server
from kbhooks.project.config_schema import KEYS
from kbhooks.runtimes.registry import NAMES
from tests.agent import Agent
from tests.repo import FIXTURES, ROOT

# Run in order, each with --json, so that every list has something in it.
TOUR = """
install --yes --runtime claude-code
commit
add solution Greeting --summary 'It serves 40% of reads.' --apply Call. --evidence src/app.py:L3-L5
add solution Backups --summary 'Dump first.' --apply Dump. --when-command 'git status' --then remind
add decision Ports --summary 'Use port 80.' --why Habit. --rejected 8080 --evidence README.md:L1
add page Outage --summary 'What happened.' --source ports
ingest README.md
commit
find greeting
show greeting
verify greeting --proof 'grep -q greet src/app.py'
confirm greeting
reuse greeting
skip --reason typo
here --reason asked
correct greeting --wrong 'serves 40% of reads' --right 'serves 4% of reads'
list
stale
review
index
lint
rules
history greeting
log
commit
start task --goal Mend
thread task --next Test --done Read
resume task
status
land task
start other
drop other
allow --yes
sync
why greeting
why --command 'git status; touch a'
replay {fixtures}/transcripts
suggest {fixtures}/transcripts
stats
report
model status
retire ports --reason Gone
forget backups
doctor
uninstall --yes
"""


def fields(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from fields(item, path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            # Some objects are keyed by data: a date, a tag or a reason.
            if key.isidentifier() and not path.endswith((".groups", ".skip_reasons")):
                yield f"{path}.{key}"
                yield from fields(item, f"{path}.{key}")


def json_fields(repo):
    repo.write("docs/copy.md", "It serves 40% of reads.\n")
    repo.write(".kbhooks/config.yaml", "start: {setup: 'true'}\n")
    repo.commit()
    agent = Agent(repo)
    for line in TOUR.strip().splitlines():
        words = [word.format(fixtures=FIXTURES) for word in shlex.split(line)]
        if words[0] == "stale":
            repo.write("README.md", "# Changed\n")
            agent.prompt("the greeting serves reads")
        ran = (repo if words[0] == "confirm" else agent).kb(*words, "--json", code=None, input="y\n")
        assert ran.out, f"{line}: {ran.err}"
        yield from (f"json {words[0]} {field}" for field in fields(ran.json))


def interface(repo):
    lines = {f"config {key}" for key in KEYS} | {f"hook {name} {event}" for name in NAMES for event in EVENTS}
    for path, command in every_command():
        flags = [flag for param in command.params for flag in param.opts if flag.startswith("-")]
        lines |= {f"command {path}", *(f"flag {path} {flag}" for flag in flags)}
    for tool in asyncio.run(server.list_tools()):
        lines |= {f"mcp {tool.name} {argument}" for argument in tool.input_schema["properties"]}
    return lines | set(json_fields(repo))


def unannounced(gone, changelog):
    """An entry announces a break if it has the line of interface.txt in backticks, and an upgrade step."""
    entries = [" ".join(entry.split()) for entry in changelog.split("\n- ") if "Upgrade:" in entry]
    return sorted(line for line in gone if not any(f"`{line}`" in entry for entry in entries))


def test_a_break_needs_an_entry_with_an_upgrade_step():
    gone = {"flag kbhooks land --squash", "config rules", "command kbhooks why"}
    changelog = (
        "# Changes\n\n- `flag kbhooks land --squash` is gone. Upgrade: use Git.\n- `config rules` is gone.\n"
    )
    assert unannounced(gone, changelog) == ["command kbhooks why", "config rules"]


def test_nothing_that_was_released_is_missing_and_nothing_new_is_unlisted(plain_repo, monkeypatch):
    monkeypatch.setattr("kbhooks.cli.commands.confirm.at_terminal", lambda: True)
    released = set((FIXTURES / "interface.txt").read_text().splitlines())
    now = interface(plain_repo)
    assert unannounced(released - now, (ROOT / "CHANGELOG.md").read_text("utf-8")) == []
    assert not now - released, "add to fixtures/interface.txt:\n" + "\n".join(sorted(now - released))


def test_the_tour_visits_every_command_that_has_json():
    reporting = {
        path for path, command in every_command() if any(one.name == "as_json" for one in command.params)
    }
    assert [path for path in reporting if "\n" + path.removeprefix("kbhooks ") not in TOUR] == []
