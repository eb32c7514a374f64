import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.guard.verdicts import on_edit, on_shell


def test_an_ignored_file_passes_and_is_no_change(repo):
    verdict = on_edit(repo, "build/deep/out.js")
    assert (verdict.shared, verdict.changed) == (None, [])


def test_a_tracked_file_is_not_ignored_whatever_the_patterns_say(repo):
    repo.write("build/keep.txt", "x")
    repo.git("add", "-f", "build/keep.txt")
    assert on_edit(repo, "build/keep.txt").shared == "build/keep.txt"
    assert on_shell(repo, "rm -rf build").shared == "build"
    assert on_edit(repo, "build/other.txt").shared is None


def test_a_cache_folder_that_ignores_itself_may_be_removed(repo):
    repo.write(".pytest_cache/.gitignore", "*\n")
    repo.write("src/.gitignore", "*.o\n")
    assert on_shell(repo, "rm -rf .pytest_cache").shared is None
    assert on_shell(repo, "rm -rf src").shared == "src"


@pytest.mark.parametrize("source", ["nested", "exclude", "default", "configured", "included"])
def test_every_source_of_patterns_counts(repo, home, source):
    assert on_edit(repo, "src/a.swp").shared
    files = {
        "nested": "src/.gitignore",
        "exclude": ".git/info/exclude",
        "default": home / ".config/git/ignore",
    }
    repo.write(files.get(source, home / "ignored"), "*.swp\n")
    if source == "configured":
        repo.git("config", "--global", "core.excludesFile", "~/ignored")
    if source == "included":
        repo.write(home / "more", "[core] excludesfile = ~/ignored\n")
        repo.git("config", "--global", "include.path", "more")
    assert on_edit(repo, "src/a.swp").shared is None


@pytest.mark.parametrize("text", [b"\xef\xbb\xbf*.swp\n", b"a\r\n*.swp\r\n", b"# caf\xe9\n*.swp  "])
def test_patterns_are_read_as_people_save_them(repo, text):
    repo.write(".gitignore", text)
    assert on_edit(repo, "a.swp").shared is None


def test_the_verdict_agrees_with_git_on_any_patterns(repo):
    pieces = ["a", "b", "é", ".o", "*", "**", "?", "/", "[ab]", "[!a]", "[a-", "\\a", "!", " ", "#"]
    patterns = st.lists(st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join), max_size=3)
    paths = ["a", "b.o", "ab/a", "b/ab/é.o", "é/b", "aa.o", "#a", "a b", ":a"]

    @settings(max_examples=150)
    @given(patterns)
    def check(lines):
        repo.write(".gitignore", "\n".join(lines))
        asked = "\0".join(f"./{path}" for path in paths).encode()
        done = subprocess.run(
            ["git", "check-ignore", "-z", "--stdin"], cwd=repo.path, input=asked, capture_output=True
        )
        ignored = {name[2:] for name in done.stdout.decode().split("\0")}
        verdict = on_shell(repo, "touch " + " ".join(f"'{path}'" for path in paths))
        assert {relative for _, relative in verdict.changed} == set(paths) - ignored

    check()
