import json
import os
import shutil
import sys

import pytest

from kbhooks.install.runtime_specs import installers
from kbhooks.project import logs
from tests.install.planted import commands_in, fire, install, launcher, record_python, snapshot
from tests.repo import Repo

pytestmark = pytest.mark.slow

SETTINGS = ".claude/settings.json"


@pytest.fixture
def app(plain_repo):
    install(plain_repo, runtimes=["claude-code"])
    return plain_repo


def said(repo, state, *options):
    """What doctor says in one state. Whatever is wrong must come with its fix, and only faults exit 1."""
    ran = repo.kb("doctor", "--json", *options, code=None)
    checks = ran.json["checks"]
    assert ran.code == (not ran.json["ok"]) == any(check["state"] == "fault" for check in checks)
    assert all(check["fix"] for check in checks if check["state"] == "fault")
    return "\n".join(f"{check['subject']}: {check['message']}" for check in checks if check["state"] == state)


def test_every_runtimes_hooks_answer_and_leave_no_trace(plain_repo):
    install(plain_repo, runtimes=installers())
    before = snapshot(plain_repo.path)
    hooks = plain_repo.kb("doctor", "--json").json["hooks"]
    assert {hook["runtime"] for hook in hooks} == set(installers()) - {"agents-md"}
    assert all(hook["milliseconds"] > 0 and hook["last_fired"] is None for hook in hooks)
    assert snapshot(plain_repo.path, without=[".kbhooks/local"]).items() <= before.items()
    assert not {"sessions", "usage.log", "errors.log"} & set(os.listdir(plain_repo / ".kbhooks/local"))


def test_it_shows_when_each_hook_last_fired(app):
    fire(commands_in(app / SETTINGS)["prompt"], app.path, prompt="hello")
    lines = {
        line.split(":")[0].split()[-1]: line for line in app.kb("doctor").out.split("\n") if " ms" in line
    }
    assert "last fired" in lines["prompt"]
    assert "never fired" in lines["stop"]


def test_without_an_installation_it_says_so_and_fix_installs_nothing(plain_repo):
    before = snapshot(plain_repo.path)
    assert "no hooks are installed" in said(plain_repo, "fault", "--fix")
    assert snapshot(plain_repo.path) == before


def duplicate_a_hook(repo):
    settings = json.loads(repo.read(SETTINGS))
    settings["hooks"]["Stop"] *= 2
    repo.write(SETTINGS, json.dumps(settings))


MENDABLE = {
    "duplicate kbhooks hooks on Stop": duplicate_a_hook,
    "kbhooks/hook: it is missing": lambda _: launcher().unlink(),
    ".kbhooks/hook: it is left from": lambda repo: repo.write(".kbhooks/hook", "exit 0\n"),
    "pre-commit: it is not executable": lambda repo: (repo / ".git/hooks/pre-commit").chmod(0o644),
    "the recorded Python or its kbhooks package is gone": lambda _: record_python("/gone\n/gone\n"),
    # kbhooks is on this test's PATH, but not on that of a client started from an icon.
    "kbhooks is not on PATH": lambda _: record_python(None),
    "it did not give the rules": lambda repo: record_python(
        f"{sys.executable}\n{repo.write('build/boot.py', '')}\n"
    ),
    "kb/ is missing": lambda repo: shutil.rmtree(repo / "kb"),
}


@pytest.mark.parametrize("fault", MENDABLE)
def test_a_fault_is_named_and_fix_mends_it(app, fault):
    MENDABLE[fault](app)
    assert fault in said(app, "fault")
    assert said(app, "fault", "--fix") == ""


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        (SETTINGS, lambda text: text + "}", f"{SETTINGS}, line"),
        (SETTINGS, lambda text: '{"disableAllHooks": true,' + text[1:], "turns the hooks off"),
        (".agents/hooks.json", lambda text: "// mine\n" + text, "Antigravity drops this file"),
        ("AGENTS.md", lambda text: "A line of mine.\n" * 1500 + text, "reads only the first 24,000"),
        (".kbhooks/config.yaml", lambda text: "guard: loud\n", "guard must be one of"),
        (".kbhooks/config.yaml", lambda text: "guard: {programs: {gen: {edit: all}}}\n", "unknown key edit"),
    ],
)
def test_what_only_the_user_can_mend_is_named_and_left(app, name, change, fault):
    install(app, runtimes=["antigravity"])
    changed = change(app.read(name))
    app.write(name, changed)
    assert fault in said(app, "fault", "--fix")
    assert app.read(name) == changed


def test_text_that_somebody_put_in_the_launcher_or_a_hook_is_not_run(app):
    planted = launcher().read_text()
    launcher().write_text("touch ran\n")
    assert "kbhooks/hook: it differs" in said(app, "fault")
    launcher().write_text(planted)
    app.write(SETTINGS, app.read(SETTINGS).replace("eval ", "touch ran; eval "))
    assert f"{SETTINGS}: it differs" in said(app, "fault")
    assert not (app / "ran").exists()


def test_a_broken_config_is_the_only_fault_since_the_hooks_go_on(app):
    app.write(".kbhooks/config.yaml", "guard: [\n")
    printed = app.kb("doctor", code=1).out
    assert printed.count("fix: correct .kbhooks/config.yaml") == len(said(app, "fault").splitlines()) == 1


def test_warnings_do_not_fail_it(app, tmp_path, monkeypatch):
    app.configure(f"gaurd: warn\nstores: [{tmp_path / 'team'}]\n")
    app.write("kb/lessons/odd.md", "---\ntitle: [\n---\nText\n")
    for _ in range(2):
        logs.log_error(app.project, "codex write", "the payload is empty")
    monkeypatch.setenv("KBHOOKS", "off")
    warnings = said(app, "warning")
    expected = ("unknown key gaurd", "not allowed", "odd.md", "the payload is empty (2 times", "KBHOOKS")
    assert [text for text in expected if text not in warnings] == []
    assert "keywords only" in app.kb("doctor").out


def test_a_corrupt_index_is_built_again(app):
    app.add("Still found")
    app.write(".kbhooks/local/index.sqlite", "garbage" * 1000)
    assert "index: 1 record," in said(app, "ok")


def test_user_scope_is_fired_even_outside_a_project(plain_repo, home):
    install(plain_repo, "--scope", "user", runtimes=["claude-code"])
    assert "claude-code prompt: answers" in said(plain_repo, "ok")
    (home / ".config/kbhooks/interpreter").unlink()
    assert "no Python is recorded" in said(plain_repo, "fault")


def test_hooks_that_codex_does_not_trust_are_named(plain_repo, home, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    install(plain_repo, runtimes=["codex"])
    assert "7 of 7 hooks are not trusted" in said(plain_repo, "warning")
    (home / ".codex").mkdir()
    key = f"{plain_repo.path}/.codex/hooks.json:pre_tool_use:0:0"
    (home / ".codex/config.toml").write_text(f'[hooks.state."{key}"]\ntrusted_hash = "sha256:0"\n')
    assert "6 of 7 hooks are not trusted" in said(plain_repo, "fault", "--fix")


def test_a_repository_without_a_commit_is_no_fault(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    install(repo, runtimes=["claude-code"])
    assert said(repo, "fault") == ""


@pytest.mark.parametrize(
    ("store", "file", "text"),
    [
        ("notes", "notes/plan.txt", "Not Markdown.\n"),
        ("notes", "notes/README.md", "# An index\n"),
        ("LESSONS.md", "LESSONS.md", "\n"),
        ("notes.txt", "notes.txt", "Not Markdown.\n"),
    ],
)
def test_a_store_that_yields_no_notes_is_a_fault(app, store, file, text):
    app.write(file, text)
    app.write("tasks/lessons.md", "# Lessons\n\nCall autoOrient first.\n")
    app.configure(f"stores: [{store}, tasks/lessons.md]\n")
    assert said(app, "fault") == f"store: the store {store.removesuffix('.md')} yields no records: {store}"
    assert "store:" not in said(app, "warning")


def test_broken_front_matter_is_one_line_and_none_once_it_is_mended(app):
    def lines():
        return [line for line in said(app, "warning").split("\n") if "notes/" in line]

    app.configure("stores: [notes]\n")
    notes = [app.write(f"notes/{name}.md", f'---\ntitle: "{name}" goes on\n---\nText.\n') for name in "abc"]
    (line,) = lines()
    assert "notes/a.md is read only in part, like 2 other records" in line
    assert all(f"notes/{name}.md" in app.kb("lint", code=1).out for name in "abc")

    for note in notes:
        note.write_text("# Mended\n")
    assert lines() == []
