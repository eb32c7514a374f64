"""Reading the text at a hint: is a credential there, and how far does it reach?

A reader looks at a bounded stretch, or else says how far it has read, so a scan is linear on any text.
"""

from __future__ import annotations

import functools
import re

from kbhooks.core.secrets import values

# The spans of the credentials, and the position before which the same hint need not be tried again.
Read = tuple[list[tuple[int, int]], int]

_compiled = functools.cache(re.compile)

_JUDGED_CHARS = 200
_LONGEST_CHAIN = 4
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_TOKEN_REST = r"[\w+/=-]*+(?:\.[\w+/=-]{8,}+)*+"
_KEY_REST = (
    r"(?s)(?:(?!BEGIN ).){0,16000}?-----END[A-Z0-9 ]*-----"
    r"""|-*+(?:\s++(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,80})*+"""
    r"""(?:(?:[\s>#"',]|\\[nr]|[+-] )*+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]++=++))*+"""
)
_QUOTED = r"""[bfrN]?(\\?["'`])((?:(?!\1)[^\n]){1,4000}+)\1(?!\w)"""
# One character of a value without quotes. It ends before the next field of a query or a connection string.
_BARE = r"""(?:(?![;&,](?:\s|$|&|[A-Za-z][A-Za-z_ ]{0,30}=)|\\[nr"]|</)[^\s"'`，。])"""
_COMMAND = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\\\r?\n|[;&|](?=[^\s&|])|\.(?! [A-Z])|[^\n|;&`.])*+"""
# A summary joins a paragraph's lines, so the next field ends a line too.
_LINE_END = r"[ \t]*+(?:\r?\n|$|#|`|\\n|(?<= )\w{1,40}: )"

# What may stand between a name's telling word and its value.
_LINK = r"""(?x)
    (?P<suffix>(?:[_-]?\d|[_-][A-Za-z0-9]{1,20}+|[A-Z][a-z]{1,20}+){0,3})
    (?:
        (?P<set>
            \\?["']?\s{1,40}+[vV]alue(?:=|:[ ]) | ["'],[ ]?["']?value["']?:[ ]? | ["']?>(?=[^<\n]{1,200}</)
            | \((?=["']) | :[ ][|>]-?\r?\n[ ]{1,40}+ | :[ ]?(?:str|string|String)[ ]=[ ]
        )
        | (?P<argument>["'],[ ]?(?=["']))
        | (?P<tight>=(?![\s=>]))
        | \\?["'`*\]]{0,3}+[ \t]{0,40}+(?P<loose>:=|=>|\?=|=(?!=)|:(?!:)|：)\*{0,2}+[ \t]{0,40}+
        | [`*]{0,2}+(?P<said>
            (?:[ ](?:for|of|on|to)(?:[ ][^\s:]{1,40}+){1,4}?)?
            (?:[ ](?:is|was|ist|es)(?:[ ](?:now|still|(?:set|reset|changed)[ ]to))?:?
                | : | [ ](?:set[ ])?to | [ ](?:[-–—|→]|->)
            )[ ]{1,40}+
        )\*{0,2}+
        | (?P<space>[ \t]{1,40}+)
    )"""
# A name with one of these after its telling word holds a fact about the credential.
_FACT = (
    r"(?i)file|path|dir|name|ids?\b|_id|ref|arn|ur[li]|env|var|hash|digest|sha|len|min|max|count|limit|size|type"
    r"|polic|field|label|input|prompt|head|prefix|version|print|expir|ttl|stdin|command|cmd|algo|encr|reset|store"
)
# A key or a token of this sort opens nothing.
_OPENS_NOTHING = (
    r"(?i)(?:cache|primary|foreign|sort|partition|row|object|s3|idempotency|dedupe?|lookup|routing|unique|pub"
    r"|public|publishable|site|host|gpg|pgp|kms|page|next|continuation|cursor|sync|lock|design|existing|commit"
    r"|\bmon|\bhot|\btur)[_ .-]?$"
)
# These are chosen by people as often as by machines, like a password.
_CHOSEN = (
    r"(?i)(?:(?:jwt|session|client|app|cookie|signing|webhook|shared|auth|api|hmac|consumer|token)[_.-]?secret"
    r"|(?:secret|api|encryption|signing|master)[_.-]?key|(?:api|auth|access|admin)[_.-]?token)$"
)
_OF_AN_ACCOUNT = (
    r"(?i)(?:db|pg|sql|smtp|mail|ftp|ssh|redis|user|admin|root|bind|store|key|require|auth)[_.-]?$"
)
_OPENING_KEY = r"(?i)(?:api|access|secret|private|auth|licen[cs]e|encryption|signing|master|admin|account) $"


class Value:
    """What stands at a position: the text between quotes, or else up to a space."""

    def __init__(self, text: str, at: int) -> None:
        quoted = _compiled(_QUOTED).match(text, at)
        self.quote = quoted[1][-1] if quoted else ""
        if quoted:
            self.start, self.end = quoted.span(2)
        else:
            self.start = at + text.startswith(("'", '"', "`"), at)
            self.end = _end(_BARE + "*+", text, self.start, self.start + _JUDGED_CHARS)
        self._source = text
        self._is_cut = not quoted and self.end == self.start + _JUDGED_CHARS
        self.ends_line = bool(_compiled(_LINE_END).match(text, quoted.end() if quoted else self.end))
        self.text = text[self.start : self.end][:_JUDGED_CHARS]
        if not quoted and not self._is_cut:
            self.text = _without_punctuation(self.text)
            self.ends_line &= text[self.end - 1] not in ".,:;"
            self.end = self.start + len(self.text)

    def span(self) -> tuple[int, int]:
        return self.start, _end(_BARE + "*+", self._source, self.end) if self._is_cut else self.end


def _token(pattern: str, text: str, at: int) -> Read:
    """The pattern is the start of a credential, or holds that as `value`."""
    match = _compiled(pattern).match(text, at)
    if not match:
        return [], at
    start, end = match.span(match.lastgroup or 0)
    if values.is_blanked(text[start:end]):
        return [], at
    end = _end(_TOKEN_REST, text, end)
    return [(start, end)], end


def _random(pattern: str, text: str, at: int) -> Read:
    """The pattern's `value` is a credential if a machine drew it."""
    match = _compiled(pattern).match(text, at)
    if not match or not values.is_random(match["value"]):
        return [], at
    end = _end(_TOKEN_REST, text, match.start("value") + len(match["value"].rstrip(".")))
    return [(match.start("value"), end)], end


def _password(pattern: str, text: str, at: int) -> Read:
    """The pattern's `value` is a password, or a stand-in for one."""
    match = _compiled(pattern).match(text, at)
    return [match.span("value")] if match and values.is_literal(match["value"]) else [], at


def _behind(pattern: str, text: str, at: int) -> Read:
    """The pattern ends at the hint, and its `value` is a password if it looks like one."""
    match = _compiled(pattern).search(text, max(0, at - _JUDGED_CHARS), at)
    return [match.span("value")] if match and values.is_password_like(match["value"]) else [], at


def _likely(pattern: str, text: str, at: int) -> Read:
    """What follows the pattern is a password if it looks like one."""
    match = _compiled(pattern).match(text, at)
    if not match or not values.is_password_like((value := Value(text, match.end())).text):
        return [], at
    return [span := value.span()], span[1]


def _key(pattern: str, text: str, at: int) -> Read:
    """The pattern opens a private key, unless a sentence only speaks of that line."""
    match = _compiled(pattern).match(text, at)
    material = match and _compiled("[A-Za-z0-9+/]{16,64}").findall(text, match.end(), match.end() + 400)
    if not match or not material or not any(map(values.is_random, material)):
        return [], at
    end = _end(_KEY_REST, text, match.end())
    return [(at, end)], end


def _argument(pattern: str, text: str, at: int) -> Read:
    """A password follows the pattern."""
    match = _compiled(pattern).match(text, at)
    spans = _argument_at(text, match.end()) if match else []
    return spans, spans[0][1] if spans else at


def _command(pattern: str, text: str, at: int) -> Read:
    """The hint is a program, and the pattern the option that gives it a password."""
    end, spans = _end(_COMMAND, text, at), list[tuple[int, int]]()
    for flag in _compiled(pattern).finditer(text, at, end):
        if not spans or flag.start() >= spans[-1][1]:
            spans += _argument_at(text, flag.end())
    return spans, end


def _named(pattern: str, text: str, at: int) -> Read:
    """The pattern is the telling word of a name, to which a value may be given."""
    word = _compiled(pattern).match(text, at)
    link = word and _compiled(_LINK).match(text, word.end())
    if not word or not link or (link["suffix"] and re.search(_FACT, link["suffix"])):
        return [], at
    value = Value(text, link.end())
    if len(value.text) < 4:
        return [], at
    name = Name(text[max(0, at - 80) : at], word[0], link["suffix"], link.lastgroup or "")
    if not (name.takes_as_password(value) or name.takes_as_key(value)):
        # A value may hold a further assignment, but a long chain of them would be read again and again.
        is_chain = not value.quote and value.text.count("=") + value.text.count(":") > _LONGEST_CHAIN
        return [], value.end if is_chain else at
    return [span := value.span()], span[1]


READERS = {
    "token": _token,
    "random": _random,
    "password": _password,
    "behind": _behind,
    "likely": _likely,
    "key": _key,
    "argument": _argument,
    "command": _command,
    "named": _named,
}


class Name:
    """A name that tells of a credential, as in `DB_PASSWORD=`, `--token ` or `the password is `."""

    def __init__(self, before: str, word: str, suffix: str, link: str) -> None:
        self.before, self.word, self.suffix, self.link = before, word.lower(), suffix, link
        self.prefix = before[len(before) - _end(r"[\w.-]*", before[::-1], 0) :]
        self.lead = before[: len(before) - len(self.prefix)]
        self.is_variable = (self.prefix + word).isupper()
        self.is_option = self.prefix.startswith("-")
        # Not the end of "bypass" or "monkey".
        self.starts_word = not self.prefix[-1:].isalpha() or (word.istitle() and self.prefix[-1].islower())
        if link == "argument" and not self.lead.endswith(("('", '("')):
            self.link = "space"

    def takes_as_password(self, value: Value) -> bool:
        if self.word in ("pass", "pw", "pwd", "psk"):
            is_account = re.search(_OF_AN_ACCOUNT, self.prefix)
            if not is_account and not self.starts_word:
                return False
            if not (is_account or self.is_option or (self.link == "tight" and self.is_variable)):
                # `--- PASS: TestName` is a test runner's verdict.
                is_verb = self.word == "pass" and (
                    self.link in ("said", "space") or self.lead.endswith("--- ")
                )
                return not is_verb and not self.suffix and values.is_password_like(value.text)
        elif not self.word.startswith(("pass", "contr", "kenn", "парол")):
            return self._takes_as_chosen_key(value)
        if self.suffix and not (self.is_variable and self.link == "tight"):
            return self.link not in ("said", "space") and values.is_password_like(value.text)
        if self._is_given(value):
            may_be_code = not value.quote and not (self.link == "tight" and self._is_shell())
            return values.is_literal(value.text, may_be_code)
        if self.link == "space":
            return _is_argument(value) if self.is_option else values.is_password_like(value.text)
        return values.is_password_like(value.text) or values.is_passphrase(value.text)

    def takes_as_key(self, value: Value) -> bool:
        text = value.text
        is_short_token = self.word == "token" and self.link == "tight" and not values.is_hash(text)
        if (
            len(text) < (10 if is_short_token else 16)
            or " " in text
            or "\\" in text
            or self.word in ("pass", "pw", "pwd")
        ):
            return False
        if self._opens_nothing() or not values.is_literal(text, not value.quote):
            return False
        is_prose = self.link in ("said", "space") and not self.is_option and not self.is_variable
        is_prose &= not (self.prefix.endswith("_") or (self.prefix.isalpha() and self._is_given(value)))
        if self.word.startswith(("sig", "sess", "salt", "cookie", "auth")):
            # Their ids and digests are quoted in logs and notes all the time.
            is_cookie = self.link == "tight" and re.search(r"(?i)cookie|[?&][\w-]*$", self.before)
            if is_prose or not (is_cookie or self.is_variable or self.word in ("auth", "authorization")):
                return False
        elif values.is_hash(text):
            is_any_key = self.word == "key" and not self.prefix and not re.search(_OPENING_KEY, self.before)
            is_commit = self.link == "space" and is_prose and len(text) == 40 and not value.quote
            if is_commit or (is_any_key and self.link != "tight"):
                return False
        return values.is_random(text)

    def _takes_as_chosen_key(self, value: Value) -> bool:
        if self.suffix or len(value.text) < 6 or not self._is_given(value) or self._opens_nothing():
            return False
        if re.search(_CHOSEN, self.prefix + self.word):
            return len(value.text) >= 8 and values.is_literal(value.text, not value.quote)
        if self.word in ("auth", "authtok") or self.word.startswith("cred"):
            return values.is_password_like(re.sub(r"^\w+[:/]", "", value.text))
        is_secret = self.word == "secret" or (self.word == "token" and self.is_variable)
        return is_secret and not re.search("[-_]", value.text) and values.is_password_like(value.text)

    def _opens_nothing(self) -> bool:
        return bool(re.search(_OPENS_NOTHING, self.before[-16:]))

    def _is_shell(self) -> bool:
        return self.is_variable or self.is_option or self.lead.endswith((";", "&", "?"))

    def _is_given(self, value: Value) -> bool:
        """The form leaves no doubt that what follows is the value, and not the rest of a sentence."""
        if self.link in ("set", "tight", "argument"):
            return True
        is_string = value.quote in ("'", '"')
        opens_line = re.search(r"(?:^|\n|`)[ \t>-]*(?:ENV |export )?$", self.lead)
        if self.link == "loose":
            is_field = opens_line or self.prefix or re.search(r"\w: \S+ $", self.lead)
            return is_string or bool(value.ends_line and is_field and value.quote != "`")
        if self.link == "said":
            return is_string
        is_netrc = re.search(r"(?:\blogin|\bmachine) [\w.@-]+\s+$", self.lead) and "machine " in self.lead
        is_directive = opens_line and self.prefix.isalpha() and value.ends_line
        return bool(is_netrc or is_directive or (self.is_variable and is_string))


def _argument_at(text: str, at: int) -> list[tuple[int, int]]:
    value = Value(text, at)
    is_attached = not text[at - 1].isspace() and not text.startswith("`", at)
    return [value.span()] if (values.is_literal(value.text) if is_attached else _is_argument(value)) else []


def _is_argument(value: Value) -> bool:
    """Not another option, nor the next word of a sentence about the option."""
    text = value.text
    if value.quote == "`" or not values.is_literal(text) or (text[0] == "-" and not values.is_random(text)):
        return False
    is_word = re.fullmatch(r"\(?[^\W\d]+(?:-[a-z]+)?|\d{1,5}", text)
    return bool(value.quote or not is_word or value.ends_line) or values.is_password_like(text, 10)


def _without_punctuation(text: str) -> str:
    """Without what the sentence or the code around it has put at its end."""
    text = text.rstrip(".,:;") if not text.endswith("...") else text
    while (opening := _BRACKETS.get(text[-1:])) and text.count(text[-1]) > text.count(opening):
        text = text[:-1]
    return text.removesuffix("**") if "***" not in text else text


def _end(pattern: str, text: str, at: int, limit: int | None = None) -> int:
    match = _compiled(pattern).match(text, at, len(text) if limit is None else limit)
    return match.end() if match else at
