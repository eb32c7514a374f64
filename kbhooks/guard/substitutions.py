"""The lexer's less usual work: what follows `$`, a backquote or a parenthesis in a word, and heredocs."""

from __future__ import annotations

from kbhooks.guard.lexer import Lexer, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.guard.lexer import Part, Word

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\", "'": "'", '"': '"'}


def read_substitution(lexer: Lexer, opener: str, quoted: bool) -> Part:
    """Read on from just after `opener`."""
    text, at = lexer.text, lexer.at
    if opener == "$":
        return _dollar(lexer, quoted)
    if opener == "`":
        inner = _until_unescaped(lexer, "`").replace("\\`", "`").replace("\\$", "$")
        return "command", Lexer(inner, lexer.depth).legible(), quoted
    if opener != "(":
        lexer.at += 1
        return "process", lexer.tokens(nested=True), True
    if text.startswith("(", at):
        if _skip_arithmetic(lexer):
            return "number", "", True
        raise Unreadable
    if text[at - 2] == "=":
        return "array", lexer.tokens(nested=True), False
    return "text", f"({lexer.take_until(')')})", False


def read_heredoc(lexer: Lexer, delimiter: Word, strips_tabs: bool) -> Word:
    closer = "".join(value for kind, value, _ in delimiter if kind == "text")
    text, lines = lexer.text, []
    while lexer.at < len(text):
        end = text.find("\n", lexer.at)
        end = len(text) if end < 0 else end
        line = text[lexer.at : end].lstrip("\t" if strips_tabs else "")
        if lexer.depth > 1 and line.startswith(closer + ")"):
            lexer.at = end - len(line) + len(closer)
            break
        lexer.at = end + 1
        if line == closer:
            break
        lines.append(line + "\n")
    body = "".join(lines)
    if not any(quoted for _, _, quoted in delimiter):
        try:
            return Lexer(body, lexer.depth).word("", quoted=True)
        except Unreadable:
            pass  # The shell finds this out only when it gets there, after what comes before has run.
    return [("text", body, True)]


def unescape(text: str) -> str:
    """Backslash escapes as `$'...'`, printf and `echo -e` read them."""
    pieces = []
    for stretch in text.split("\\\\"):
        first, *rest = stretch.split("\\")
        pieces.append(
            first + "".join(_ESCAPES.get(piece[:1], "\\" + piece[:1]) + piece[1:] for piece in rest)
        )
    return "\\".join(pieces)


def name_length(text: str, start: int = 0) -> int:
    end = start
    while end < len(text) and (text[end] == "_" or (text[end].isalnum() and text[end].isascii())):
        end += 1
    return end - start


def _dollar(lexer: Lexer, quoted: bool) -> Part:
    text, at = lexer.text, lexer.at
    following = text[at : at + 1]
    lexer.at += 1
    if following == "(":
        if text.startswith("(", lexer.at) and _skip_arithmetic(lexer):
            return "number", "", quoted
        return "command", lexer.tokens(nested=True), quoted
    if following == "{":
        return "parameter", lexer.enclosed("}", False), quoted
    if following == "'" and not quoted:
        return "text", unescape(_until_unescaped(lexer, "'")), True
    length = 1 if following and following in "@*#?$!-0123456789" else name_length(text, at)
    lexer.at = at + length
    return ("parameter", [("text", text[at : lexer.at], False)], quoted) if length else ("text", "$", True)


def _skip_arithmetic(lexer: Lexer) -> bool:
    """From the second of two opening parentheses, move past `))`. False if they close apart."""
    unclosed = 0
    for at in range(lexer.at, len(lexer.text)):
        unclosed += (lexer.text[at] == "(") - (lexer.text[at] == ")")
        if not unclosed:
            if not lexer.text.startswith("))", at):
                return False
            lexer.at = at + 2
            return True
    raise Unreadable


def _until_unescaped(lexer: Lexer, closer: str) -> str:
    pieces = [lexer.take_until(closer)]
    while (len(pieces[-1]) - len(pieces[-1].rstrip("\\"))) % 2:
        pieces.append(lexer.take_until(closer))
    return closer.join(pieces)
