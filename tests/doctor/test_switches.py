import pytest

from kbhooks.doctor.hooks import check_switches
from kbhooks.install.choices import Installation
from kbhooks.install.layout import layout_of

OFF, ON = '{"disableAllHooks": true}', '{"disableAllHooks": false}'
GEMINI, GEMINI_OFF = ".gemini/settings.json", '\ufeff// Mine\r\n{"hooksConfig": {"enabled": false}}\r\n'


@pytest.mark.parametrize(
    ("runtime", "files", "blamed"),
    [
        ("gemini-cli", {GEMINI: GEMINI_OFF}, GEMINI),
        ("gemini-cli", {f"~/{GEMINI}": GEMINI_OFF}, f"~/{GEMINI}"),
        ("gemini-cli", {f"~/{GEMINI}": GEMINI_OFF, GEMINI: '{"hooksConfig": {"enabled": true}}'}, ""),
        ("gemini-cli", {GEMINI: '{"hooksConfig": {"disabled": ["kbhooks-write"]}}'}, GEMINI),
        ("gemini-cli", {GEMINI: '{"hooksConfig": {"disabled": ["mine"]}}'}, ""),
        ("gemini-cli", {GEMINI: '{"hooksConfig": []}', f"~/{GEMINI}": "{"}, ""),
        ("copilot", {".github/hooks/kbhooks.json": OFF, ".claude/settings.json": ON}, "hooks/kbhooks.json"),
        ("copilot", {".github/hooks/other.json": OFF}, ""),
        ("copilot", {".github/copilot/settings.json": OFF}, ".github/copilot/settings.json"),
        ("copilot", {".github/copilot/settings.json": OFF, ".github/copilot/settings.local.json": ON}, ""),
        ("copilot", {".claude/settings.local.json": OFF}, ".claude/settings.local.json"),
        ("copilot", {"~/.copilot/settings.json": OFF}, "~/.copilot/settings.json"),
        ("claude-code", {"~/.claude/settings.json": OFF}, "~/.claude/settings.json"),
        ("codex", {".claude/settings.json": OFF}, ""),
    ],
)
def test_the_file_that_switches_the_hooks_off_is_named(repo, home, runtime, files, blamed):
    for name, text in files.items():
        repo.write(name.replace("~", str(home)), text)
    installation = Installation(repo.project, "project", frozenset([runtime]))
    named = [
        check.message.partition(": ")[0] for check in check_switches(installation, layout_of(installation))
    ]
    assert [name.endswith(blamed.replace("~", str(home))) for name in named] == [True] * bool(blamed)
