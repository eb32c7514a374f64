"""The YAML that front matter usually is, read without importing a parser.

It gives exactly what `core.safeyaml` would, or raises Unsure.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_DEPTH = 6
_INDICATORS = "-?:,[]{}#&*!|>'\"%@`"
_ESCAPES = dict(zip('0abtnvfre "/\\N_LP', '\0\a\b\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True))
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}


class Unsure(Exception):
    """The text may well be valid: ask the real parser."""


def load(text: str) -> dict[str, Any]:
    """The mapping that the text holds. Every line of it, the last too, ends with LF."""
    if not text.replace("\n", "").isprintable() and any(map(_is_special, set(text))):
        raise Unsure
    return _mapping(text.split("\n")[:-1], 0)


def _is_special(character: str) -> bool:
    """Whether YAML forbids the character, or takes it for a break or a tab."""
    if character < " ":
        return character != "\n"
    return (
        "\x7f" <= character <= "\x9f"
        or "\ud800" <= character <= "\udfff"
        or character in "\u2028\u2029\ufeff\ufffe\uffff"
    )


def _mapping(lines: list[str], depth: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    below: list[str] = []
    # Read from the end, so that the lines below a key are known when the key is reached.
    for line in reversed(lines):
        if not line or line[0] in " -":
            below.append(line)
            continue
        if line[0] == "#":
            if any(below):
                raise Unsure
            continue
        key, colon, rest = line.partition(": ")
        if not colon:
            key = line[:-1] if line[-1] == ":" else ""
        if key in mapping or not _is_key(key):
            raise Unsure
        if below:
            mapping[key], below = _block(rest.strip(" "), below[::-1], depth), []
        else:
            mapping[key] = _inline(rest.strip(" "))
    if any(below):
        raise Unsure
    return dict(reversed(mapping.items()))


def _is_key(word: str) -> bool:
    is_name = word.isidentifier() or (word[:1].isalpha() and word.replace("-", "_").isidentifier())
    return is_name and word != "null" and len(word) < 100


def _opens_mapping(line: str) -> bool:
    key, colon, rest = line.partition(":")
    return bool(colon) and rest[:1] in " " and _is_key(key)


def _block(rest: str, below: list[str], depth: int) -> Any:
    """A value that starts with `rest` and may go on in the lines below it."""
    while below and not below[-1]:
        below.pop()
    if not below:
        return _inline(rest)
    indent = len(below[0]) - len(below[0].lstrip(" "))
    margin = " " * indent
    lines = [line[indent:] for line in below if line.startswith(margin) or not line]
    if depth > _DEPTH or len(lines) < len(below) or not lines[0]:
        raise Unsure
    if not rest and lines[0].startswith("- "):
        return _sequence(lines, depth + 1)
    if not margin:
        raise Unsure
    if not rest and _opens_mapping(lines[0]):
        return _mapping(lines, depth + 1)
    if rest in ("|", "|-") and lines[-1]:
        return "\n".join(lines) + ("\n" if rest == "|" else "")
    return _folded(rest, lines)


def _folded(rest: str, lines: list[str]) -> Any:
    if rest in (">", ">-"):
        if any(line[:1] in " " for line in lines):
            raise Unsure
        return " ".join(lines) + ("\n" if rest == ">" else "")
    parts = [line.strip(" ") for line in ([rest, *lines] if rest else lines)]
    text = " ".join(parts)
    if not all(parts) or any(part[-1] == "\\" for part in parts) or text[0] == "{":
        raise Unsure
    if "#" in text and text[0] not in "'\"":
        raise Unsure
    return _inline(text)


def _sequence(lines: list[str], depth: int) -> list[Any]:
    values = []
    below: list[str] = []
    for line in reversed(lines):
        if line[:2] != "- ":
            if line and line[:2] != "  ":
                raise Unsure
            below.append(line)
            continue
        rest = line[2:].rstrip(" ")
        if rest[:1] in " ":
            raise Unsure
        if ":" in rest and _opens_mapping(rest):
            values.append(_mapping([rest, *(line[2:] for line in reversed(below))], depth + 1))
        else:
            values.append(_block(rest, below[::-1], depth) if below else _inline(rest))
        below = []
    return values[::-1]


def _inline(text: str) -> Any:
    if not text:
        return ""
    if text.isidentifier():
        return "" if text == "null" else text
    if text[0] in _INDICATORS and not (text[0] == "-" and text[1:2] not in " "):
        if text[0] not in "'\"[{":
            raise Unsure
        value, end = _flow(text, 0, 0)
        if end < len(text):
            raise Unsure
        return value
    if " #" in text:
        text = text[: text.index(" #")].rstrip(" ")
    if ": " in text or text[-1] == ":":
        raise Unsure
    return "" if text in ("~", "null") else text


def _flow(text: str, start: int, depth: int) -> tuple[Any, int]:
    """The quoted text, `[list]`, `{mapping}` or item that begins at `start`, and where it ends."""
    opener = text[start : start + 1]
    if opener in ("'", '"'):
        return _quoted(text, start)
    if opener in ("[", "{") and depth < _DEPTH:
        return _collection(text, start, depth + 1)
    end = text.find(",", start)
    word = text[start : end if end >= 0 else None].partition("]")[0].partition("}")[0]
    if word[:1] in _INDICATORS or "[" in word or "{" in word or "?" in word or " #" in word:
        raise Unsure
    return _inline(word.rstrip(" ")), start + len(word)


def _collection(text: str, start: int, depth: int) -> tuple[Any, int]:
    closer = "]" if text[start] == "[" else "}"
    # The usual list of tags.
    if start == 0 and text[-1] == closer == "]" and "null" not in text:
        words = text[1:-1].split(", ")
        if all(word[:1].isalnum() for word in words) and "".join(words).replace("-", "_").isidentifier():
            return words, len(text)
    keys, values = [], []
    position = _past_spaces(text, start + 1)
    while not text.startswith(closer, position):
        if closer == "}":
            colon = text.find(": ", position)
            if colon < 0 or not _is_key(text[position:colon]):
                raise Unsure
            keys.append(text[position:colon])
            position = _past_spaces(text, colon + 2)
        value, position = _flow(text, position, depth)
        values.append(value)
        position = _past_spaces(text, position)
        if text.startswith(",", position):
            position = _past_spaces(text, position + 1)
        elif not text.startswith(closer, position):
            raise Unsure
    return values if closer == "]" else dict(zip(keys, values, strict=True)), position + 1


def _past_spaces(text: str, position: int) -> int:
    while text[position : position + 1] == " ":
        position += 1
    return position


def _quoted(text: str, start: int) -> tuple[str, int]:
    quote, pieces, position, end = text[start], [], start + 1, start
    while True:
        if end < position and (end := text.find(quote, position)) < 0:
            raise Unsure
        if quote == '"' and (escape := text.find("\\", position, end)) >= 0:
            pieces.append(text[position:escape])
            character, position = _escaped(text, escape + 1)
            pieces.append(character)
        elif quote == "'" and text[end + 1 : end + 2] == "'":
            pieces.append(text[position : end + 1])
            position = end + 2
        else:
            return "".join(pieces) + text[position:end], end + 1


def _escaped(text: str, position: int) -> tuple[str, int]:
    letter = text[position]
    if letter in _ESCAPES:
        return _ESCAPES[letter], position + 1
    end = position + 1 + _HEX_DIGITS.get(letter, 0)
    digits = text[position + 1 : end]
    if not digits or digits.strip("0123456789abcdefABCDEF"):
        raise Unsure
    code = int(digits, 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise Unsure
    return chr(code), end
