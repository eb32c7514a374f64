"""Output as the manual shows it, where `...` stands for what is left out."""

import re


def is_excerpt(shown, printed):
    """Spaces and line breaks do not count, since they vary with the terminal's width."""
    parts = ("".join(part.split()) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split())))
