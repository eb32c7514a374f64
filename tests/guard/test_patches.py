import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbhooks.core.events import ToolCall
from kbhooks.guard.calls import read_call
from kbhooks.guard.patches import read_diff, read_patch
from kbhooks.guard.policy import judge

LINES = st.one_of(
    st.text(st.characters(exclude_characters="\r\n"), max_size=12), st.just("*** Delete File: decoy")
)
PATHS = st.text("ab é:./", min_size=1, max_size=8).map(str.strip).filter(bool)


@pytest.mark.parametrize(
    "section",
    [
        "*** Add File: {}\n+x",
        "*** Update File: {}\n@@\n-a\n+b",
        "*** Delete File: {}",
        "*** Update File: README.md\n*** Move to: {}\n@@\n-a\n+b",
        "  *** Delete File: {}  \r",
    ],
)
def test_every_path_of_a_patch_is_judged(repo, section):
    tree = repo.worktree("task")

    def verdict(path):
        text = f"*** Begin Patch\n*** Add File: first.txt\n+x\n{section.format(path)}\n*** End Patch\n"
        return judge(tree.project, read_call(ToolCall("patch", text=text), str(tree.path)))

    assert verdict("src/app.py").shared is None
    assert verdict("../../src/app.py").shared == verdict(repo / "src/app.py").shared == "src/app.py"


@given(st.lists(st.tuples(st.sampled_from(["Add", "Update", "Delete"]), PATHS, st.lists(LINES, max_size=3))))
def test_a_patch_gives_back_its_paths_and_added_lines(sections):
    lines, added = ["*** Begin Patch"], []
    for verb, path, body in sections:
        lines.append(f"*** {verb} File: {path}")
        for line in body * (verb != "Delete"):
            lines += [f" {line}", f"-{line}", f"+{line}"] if verb == "Update" else [f"+{line}"]
            added.append(line)
    changes, content = read_patch("\r\n".join([*lines, "*** End Patch"]))
    assert changes == [(path, "removes" if verb == "Delete" else "creates") for verb, path, _ in sections]
    assert content == "\n".join(added)


def test_a_diff_names_changed_added_removed_and_renamed_files(repo):
    repo.write("README.md", "# New\n")
    repo.write("with space.txt", "fresh\n")
    repo.git("mv", "src/app.py", "src/main.py")
    repo.git("rm", "-q", ".gitignore")
    repo.git("add", "-A")
    paths, added = read_diff(repo.git("diff", "--cached"), 1)
    assert sorted(paths) == [".gitignore", "README.md", "src/app.py", "src/main.py", "with space.txt"]
    assert added == "# New\nfresh"


@pytest.mark.parametrize("path", ["a\0b", "\ud800", "a/" * 5000, ""])
def test_what_is_no_path_writes_nothing(repo, path):
    for call in (ToolCall("edit", paths=[path]), ToolCall("patch", text=f"*** Add File: {path}")):
        assert judge(repo.project, read_call(call, str(repo.path))).changed == []
