"""What the tests put into the store, and the steps by which the scripted model obeys kbhooks' messages."""

import re

TITLE = "Greeting breaks on an empty name"
FIX = "Default the name to stranger before formatting."
PROMPT = "The greeting breaks on an empty name. Fix it."
RULES = "kbhooks: this repository keeps a memory"
REFUSAL = "the shared checkout, which other agents are using"
ANSWER = "The greeting now copes with an empty name."
# No prompt of the tests has to do with this record.
TRAP = "Edits to shop/countries.py vanish overnight"
WAY_OUT = "Change the spreadsheet that it is generated from."


def add_trap(repo):
    """A record that only its title ties to a file. Returns its id."""
    repo.write("shop/countries.py", 'NAMES = ["Peru"]\n')
    repo.commit()
    return repo.add(TRAP, summary="A nightly job writes the file anew.", apply=WAY_OUT)


def add_lesson(repo):
    """A verified record that PROMPT recalls. Returns its id."""
    proof = ("--evidence", "src/app.py:L3-L5", "--proof", "python src/app.py")
    record = repo.add(TITLE, *proof, summary="greet() prints a bare hello for an empty name.", apply=FIX)
    repo.kb("commit")
    return record


def printed_command(heard, opening):
    """The command that a message gave on a line of its own, word for word."""
    lines = heard.replace("\\n", "\n").replace('\\"', '"').replace("&quot;", '"')
    return re.search(rf"^ +({re.escape(opening)} .*)$", lines, re.MULTILINE)[1]


def printed_worktree(heard):
    return re.search(r"/\S*/\.worktrees/[\w-]+", heard)[0]


def start_as_told(client):
    return lambda heard: client.shell(printed_command(heard, "kbhooks start"))


def create_in_worktree(client, name):
    return lambda heard: client.create(f"{printed_worktree(heard)}/{name}", "x = 1\n")


def write_back_as_told(client, title="Names are stripped first"):
    def step(heard):
        command = printed_command(heard, "kbhooks add solution")
        for blank, words in (("TITLE", title), ("WHAT", f"{title}."), ("HOW", "Call strip first.")):
            command = command.replace(blank, words)
        return client.shell(command)

    return step
