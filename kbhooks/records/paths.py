"""The files and folders that a text names."""

from __future__ import annotations

from kbhooks.records.parts import split_citation

_AROUND = str.maketrans(dict.fromkeys("\"'`()[]<>,;=|!?（），。、「」：", " ") | {"\\": "/"})
_WITHOUT_SUFFIX = ("Makefile", "Dockerfile", "Gemfile", "Procfile", "Jenkinsfile", "Justfile", "CODEOWNERS")
_LONGEST_SUFFIX = 10
_LONGEST_PATH = 200


def paths_in(text: str) -> dict[str, list[tuple[int, int]]]:
    """Each word that may be a path, with the runs of its lines that the text gives."""
    found: dict[str, list[tuple[int, int]]] = {}
    words = text.translate(_AROUND).split()
    for word in [
        word for word in words if "/" in word or "." in word[:-1] or word.startswith(_WITHOUT_SUFFIX)
    ]:
        path, first, last = split_citation(word.partition("::")[0].lstrip("@*").rstrip(".:*"))
        # A pattern stands for the folder that it starts in.
        for wildcard in "*{":
            path = path.partition(wildcard)[0].rpartition("/")[0] + "/" if wildcard in path else path
        if _is_path(path):
            found.setdefault(path.rstrip("/"), []).extend([(first, last)] if first else [])
    return found


def _is_path(word: str) -> bool:
    if ":" in word or len(word) > _LONGEST_PATH or not word.isprintable() or not word.strip("./0123456789"):
        return False
    name, _, suffix = word.rpartition(".")
    is_file = len(name) != 1 and suffix.isalnum() and suffix.islower() and len(suffix) <= _LONGEST_SUFFIX
    return "/" in word or word in _WITHOUT_SUFFIX or ("." in word and (is_file or suffix in ("c", "h")))
