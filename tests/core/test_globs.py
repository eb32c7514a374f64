from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core.globs import longest_literal, matches, matches_path


@settings(max_examples=1000)
@given(st.text("ab*? ", max_size=8), st.text("ab ", max_size=8))
def test_matching_agrees_with_fnmatch(pattern, text):
    assert matches(pattern, text) == fnmatchcase(text, pattern)


@settings(max_examples=1000)
@given(st.text("ab*?/{,}", min_size=1, max_size=8), st.text("ab/", min_size=1, max_size=8))
def test_every_match_holds_the_longest_literal(pattern, path):
    assert not matches_path(pattern, path) or longest_literal(pattern) in path


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.py", "src/deep/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("src/**/*.py", "lib/src/a.py", False),
        ("docs/", "docs/a/b.md", True),
        ("docs", "docs2/a.md", False),
        ("./Makefile", "Makefile", True),
        ("/Makefile", "sub/Makefile", False),
        ("*.{ts,tsx}", "ui/a.tsx", True),
        ("app/[id]/page.ts", "app/[id]/page.ts", True),
    ],
)
def test_paths_match_much_as_in_gitignore(pattern, path, expected):
    assert matches_path(pattern, path) == expected
