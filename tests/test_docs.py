import re
import subprocess

import pytest

from kbhooks.cli.reference import every_command, reference
from kbhooks.project.config_schema import KEYS
from tests.repo import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "CONTRIBUTING.md"]
README = (ROOT / "README.md").read_text("utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def test_the_readmes_examples_run(plain_repo):
    # The two set-up commands are run by .ci/run.
    examples = [block for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL) if ".venv" not in block]
    done = subprocess.run(
        ["sh", "-ec", "".join(examples)], cwd=plain_repo.path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "No faults" in done.stdout
    assert "kbhooks:start" in plain_repo.git("show", "main:AGENTS.md")
    assert plain_repo.git("status", "--porcelain") == ""


def test_the_command_reference_is_up_to_date():
    assert (ROOT / "docs/reference/commands.md").read_text("utf-8") == reference()


def test_the_config_page_has_every_key():
    assert set(KEYS) <= set(
        re.findall(r"^\| `([\w.-]+)`", (ROOT / "docs/reference/config.md").read_text("utf-8"), re.MULTILINE)
    )


def test_the_readme_lists_every_page():
    table = README.partition("## Manual")[2]
    assert [name for name in map(name_of, PAGES[1:]) if f"({name})" not in table] == []


def test_the_paths_in_contributing_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    paths = re.findall(r"[` ]([\w.]+/[\w./]*)`", text)
    assert "kbhooks/records/kinds.py" in paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_and_flag_that_a_page_shows_exists(page):
    flags = {"kbhooks --version": set()} | {
        path: {"--help", *(flag for param in command.params for flag in param.opts)}
        for path, command in every_command()
    }
    text = page.read_text("utf-8").replace("\\\n", "")
    for name, rest in re.findall(
        r"(?:^|`)(kbhooks [a-z-]+)([^`#\n]*)",
        "\n".join(re.findall(r"```.*?```|`[^`\n]*`", text, re.DOTALL)),
        re.MULTILINE,
    ):
        known = set().union(*(flags[path] for path in flags if path == name or path.startswith(name + " ")))
        assert name in flags
        assert set(re.findall(r" (--[a-z-]+)", re.sub(r'"[^"]*"', "", rest))) <= known, name + rest
