"""Measure the check for secrets both ways: what it misses, and what it takes for a secret.

    python -m benchmarks.secret_rates [NOTES]

Each line of fixtures/secrets/*.txt is one case, and fixtures/secrets/README.md gives the notation. With a
folder of Markdown notes, every finding in it is printed, to be read and judged.
"""

from __future__ import annotations

import base64
import random
import re
import string
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from kbhooks.core.secrets.scanner import find_secrets, mask_secrets

FIXTURES = Path(__file__).parent.parent / "fixtures" / "secrets"
# Each form is filled in this often, since a check may depend on the luck of the draw.
DRAWS = 20

_MIXED = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _MIXED,
    "b": _MIXED + "+/",
    "u": _MIXED + "-_",
    "x": "0123456789abcdef",
    "d": string.digits,
    "l": string.ascii_lowercase,
    "U": string.ascii_uppercase + "234567",
}
_WORDS = ("amber", "otter", "meadow", "copper", "falcon", "walnut", "river", "tulip", "glacier", "pepper")
_LEFT_CHARS = 6


class Case(NamedTuple):
    form: str
    text: str
    secret: str

    def is_caught(self) -> bool:
        """It is found, and no six characters in a row of it are left once it is masked."""
        masked, around = mask_secrets(self.text), self.text.replace(self.secret, "")
        pieces = (self.secret[at : at + _LEFT_CHARS] for at in range(len(self.secret) - _LEFT_CHARS + 1))
        return bool(find_secrets(self.text)) and not any(
            one in masked and one not in around for one in pieces
        )


def made_up(name: str, draw: random.Random) -> str:
    if name[1:].isdecimal():
        return "".join(draw.choices(_ALPHABETS[name[0]], k=int(name[1:])))
    words = draw.sample(_WORDS, 3)
    makers: dict[str, Callable[[], str]] = {
        "words": lambda: "".join(words),
        "phrase": lambda: "-".join(words),
        "spaced": lambda: " ".join(words),
        "human": lambda: f"{words[0].title()}{draw.randrange(10, 2030)}{draw.choice(['', '!', '#', '$'])}",
        "symbols": lambda: "".join(draw.choices(_MIXED + "!#$%^&*()-_=+", k=18)),
        "uuid": lambda: str(uuid.UUID(int=draw.getrandbits(128), version=4)),
        "basic": lambda: base64.b64encode(f"{words[0]}:{made_up('a12', draw)}".encode()).decode(),
        "jwt": lambda: f"eyJ{made_up('a33', draw)}.eyJ{made_up('a60', draw)}.{made_up('u43', draw)}",
        "dashes": lambda: "-----",
    }
    return makers[name]()


def cases(batch: str, seed: int = 0) -> list[Case]:
    draw, found = random.Random(seed), []
    for form in (FIXTURES / f"{batch}.txt").read_text(encoding="utf-8").splitlines():
        marked = re.sub(r"\{([a-z]{3,}|[abuxdlU]\d+)\}", lambda name: made_up(name[1], draw), form)
        before, secret, after = re.split("[«»]", marked.replace("\\n", "\n"))
        found.append(Case(form, before + secret + after, secret))
    return found


def harmless(batch: str) -> list[str]:
    lines = (FIXTURES / f"{batch}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


def main() -> None:
    for batch in sorted(path.stem for path in FIXTURES.glob("*.txt")):
        if batch.startswith("harmless"):
            refused = [text for text in harmless(batch) if find_secrets(text)]
            print(f"{batch}: refused {len(refused)} of {len(harmless(batch))}")
            print(*(f"  {text!r}\n" for text in refused), sep="", end="")
            continue
        drawn = [case for seed in range(DRAWS) for case in cases(batch, seed)]
        missed = [case.form for case in drawn if not case.is_caught()]
        print(f"{batch}: caught {1 - len(missed) / len(drawn):.1%} of {len(drawn) // DRAWS} forms")
        for form in dict.fromkeys(missed):
            print(f"  missed {missed.count(form)} of {DRAWS}: {form}")
    for folder in sys.argv[1:]:
        notes = {path: path.read_text(encoding="utf-8") for path in sorted(Path(folder).rglob("*.md"))}
        found = [(path, line, kind) for path, text in notes.items() for line, kind in find_secrets(text)]
        print(f"{folder}: {len(found)} findings in {len({one[0] for one in found})} of {len(notes)} notes")
        for path, line, kind in found:
            print(f"  {path.name}:{line}: {kind}: " + notes[path].split("\n")[line - 1].strip()[:200])


if __name__ == "__main__":
    main()
