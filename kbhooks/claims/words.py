"""Text as terms that survive a slight rewording: stems, and one spelling for each number and unit."""

import unicodedata

from kbhooks.core.stems import stem

# Stands for every denial. No stem can be mistaken for it, as that of "note" could for "not".
NOT = "!"


def _table(rows: str) -> dict[str, str]:
    return {word: row.split()[0] for row in rows.split(",") for word in row.split()}


_FILLER = _table(
    "a about all already also always an and any approximately are around as at be because been "
    "being by can could did do does during each every for from get gets got had has have how i if in into is "
    "it its just may must nearly of on only onto or our per really roughly s should so some still than that "
    "the their them then there these they this those to under until up use used uses using very via was we "
    "were what when whenever where which while who will with within would you your"
)
_UNITS = _table(
    "% percent pct, ms millisecond milliseconds msec, sec s secs second seconds, min mins minute minutes,"
    "hour h hr hrs hours, day d days, week weeks, month months, year years, times x,"
    "kb kib kilobyte kilobytes, mb mib megabyte megabytes, gb gib gigabyte gigabytes"
)
UNITS = frozenset(_UNITS.values())
_NEGATIONS = frozenset(("not", "no", "never", "cannot", "without", "avoid"))
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_SEPARATORS = dict.fromkeys(map(ord, "!\"#$&'()*+-/:;<=>?@[\\]^_`{|}~"), " ")
_REWRITES = (
    ("’", "'"),
    ("can't", "cannot"),
    ("won't", "not"),
    ("n't", " not"),
    ("per cent", "%"),
    ("%", " % "),
)
_LONGEST_NUMBER = 18


def fold(text: str) -> str:
    """The text in one case and one Unicode form."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    """Every word, with each number as digits and its unit in one spelling."""
    text = fold(text)
    for spelled, plain in _REWRITES:
        text = text.replace(spelled, plain)
    if not text.isascii():
        text = "".join(map(_spaced, text))
    found: list[str] = []
    for chunk in text.translate(_SEPARATORS).split():
        for word in (chunk,) if chunk.isalpha() else _pieces(chunk):
            if word in NUMBER_WORDS or (found and is_number(found[-1])):
                _add_after_number(found, word)
            else:
                found.append(word)
    return found


def terms(text: str) -> list[str]:
    """The words that carry meaning, in order, as stems."""
    return [term_of(word) for word in words(text) if word not in _FILLER]


def is_filler(word: str) -> bool:
    return word in _FILLER


def is_number(term: str) -> bool:
    return "0" <= term[0] <= "9"


def term_of(word: str) -> str:
    if word in _NEGATIONS:
        return NOT
    return word if word in UNITS or is_number(word) else stem(word)


def opening_of(term: str) -> str:
    """What each word with this stem starts with. The stemmer respells some ends: `hoping` gives `hope`."""
    return term[:-2] if len(term) > 4 else term.rstrip("ie") or term


def _spaced(character: str) -> str:
    if character.isascii():
        return character
    if not character.isalnum() and not unicodedata.category(character).startswith("M"):
        return " "
    # Chinese and Japanese have no spaces, so each character stands as a word.
    return f" {character} " if "\u3040" <= character <= "\u9fff" else character


def _pieces(chunk: str) -> list[str]:
    """Split `1,500ms.` into 1500 and ms, and `app.py` into app and py. A hash stays whole."""
    rest = chunk.lstrip("0123456789.,")
    number = chunk[: len(chunk) - len(rest)].strip(".,")
    pieces = rest.replace(",", " ").replace(".", " ").split()
    if not number:
        return pieces
    if pieces and not pieces[0].isalpha():
        return [number + pieces[0], *pieces[1:]]
    groups = number.partition(".")[0].split(",")
    number = number.replace(",", "" if all(len(group) == 3 for group in groups[1:]) else ".")
    return [number.removesuffix(".00").removesuffix(".0"), *pieces]


def _add_after_number(found: list[str], word: str) -> None:
    last = found[-1] if found and len(found[-1]) < _LONGEST_NUMBER else ""
    if word in NUMBER_WORDS:
        value = NUMBER_WORDS[word]
        continues = last.isdecimal() and int(last) >= 20 and last.endswith("0" if value < 10 else "00")
        found.append(str(int(found.pop()) + value if continues else value))
    elif word in _SCALES and last.replace(".", "", 1).isdecimal():
        found[-1] = str(round(float(last) * _SCALES[word]))
    else:
        found.append(_UNITS.get(word, word))
