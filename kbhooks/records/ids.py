"""Ids: how a title becomes one."""

from kbhooks.core.digest import digest
from kbhooks.records.stores.store import is_note_name

# Before a note's name in `supersedes`: the link was to a heading. That is all of a note, unless it is split.
A_PLACE_IN = "#/"
# In bytes of UTF-8, which is what a file system counts.
_SLUG_BYTES = 80
_WINDOWS_DEVICES = ("con", "prn", "aux", "nul", *(port + n for port in ("com", "lpt") for n in "123456789"))


def slug(title: str) -> str:
    """An id in the title's own script that is safe as a file name and in a shell. No reader skips it."""
    import unicodedata

    letters: list[str] = []
    for character in unicodedata.normalize("NFKD", title[:1000]).casefold():
        group = unicodedata.category(character)[0]
        # An accent on a Latin letter goes; in other scripts a mark is part of the spelling.
        if group in "LN" or (group == "M" and letters and not letters[-1].isascii()):
            letters.append(character)
        elif group != "M" and character not in "'\u2019":
            letters.append(" ")
    whole = "-".join(unicodedata.normalize("NFC", "".join(letters)).split())
    name = whole.encode()[:_SLUG_BYTES].decode("utf-8", "ignore")
    if name != whole and whole[len(name)] != "-" and name.rfind("-") > len(name) // 2:
        name = name.rpartition("-")[0]
    name = name.strip("-")
    if not name:
        return "note-" + digest(title, 6)
    return name if is_note_name(name + ".md") and name not in _WINDOWS_DEVICES else "note-" + name
