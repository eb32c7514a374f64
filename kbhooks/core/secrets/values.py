"""Telling a credential's value from what else stands in its place: a name, a word, code or a placeholder."""

from __future__ import annotations

import re

_BLANKED = r"(?i)x{8}|your[_-]|redacted|placeholder|[_-]here$|\[masked"
_PLACEHOLDER = (
    r"(?i)\.\.\.|…|\*\*\*|•••|^x+$|xxxx|your|example|sample|dummy|fake|change[_-]?(?:me|it|this)|replace"
    r"|\$\{|\$\([a-z]{2,}(?:[ )_]|$)|\{\{|%\(\w+\)s|^\W?\{[a-z_][\w.]*\}"
    r"|^<[\w .|/-]*>?$|<[a-z_ -]{3,}>|^\[[\w .-]*\]$"
    r"|^%\w+%$|^(?:op|vault|arn|env|file|https?|ssm|secretsmanager):"
    r"|^(?-i:my_?secret)|^enc[\[(]|^\$(?:2[aby]|argon2\w*|\d)\$"
)
# A variable, a path or a port.
_REFERENCE = (
    r"\\?\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*\d?|\d)(?:[/.:@-].*)?|[:@!&*][a-z_]+"
    r"|(?:~|\.{0,2})/[\w./-]*|[\d.]+(?::[\d.]+)+(?:/\w+)?|L\d+(?:-L?\d+)?"
)
# What stands for a password in examples, types and settings, or follows the word in a sentence.
_USUAL_WORD = (
    r"(?i)(?:my|the|test)?[_-]?(?:pass|pwd?)|postgres|root|admin|guest|user(?:name)?|test|none|null|nil|true|false"
    r"|undefined|required|optional|string|text|bytes|boolean|number|integer|varchar|empty|blank|unset|hidden|value"
    r"|missing|unknown|invalid|incorrect|wrong|default|prompt|stdin|options?|flags?|arguments?|instead|only|field"
    r"|(?:hash|encrypt|[a-z]{2,3}abl|unchang|rotat|expir|generat|omitt|mask|ignor|remov|fail|pass)ed"
    r"|include|omit|same-origin|inherit|todo"
)
_TECHNICAL = (
    r"(?i)(?:argon2(?:id?|d)?|[bs]crypt|pbkdf2|scram|hmac|sha-?\d{1,3}|md5|base\d\d|utf-?\d+|aes-?\d*|rsa-?\d*"
    r"|oauth2?|ntlm(?:v2)?|ed25519|x\.?509|pkcs#?\d+|wpa\d|fido2|[12](?:password|fa)|auth0|i18n|[hr]s256)"
    r"(?:[-_/+(].*)?|\d+(?:-\d+)?\+?-?(?:bit|byte|char|digit|day|hour|minute|word)[a-z-]*"
)
_CODE = (
    r"(?:[a-z_]{3,}|[A-Z][a-z]{2,}|[A-Za-z_]\w*(?:\??\.|::|->|_)[A-Za-z_][\w.]*)(?:[A-Z][a-z]+)*!?[(\[<].*"
    r"|[A-Za-z_][a-zA-Z_]*(?:(?:\??\.|::|->)[A-Za-z_][A-Za-z_-]*\d?)+!?|[(\[{][\w(\[{]*[)\]}]*"
)
_OF_CREDENTIALS = r"(?i)passw|passphrase|secret|token|cred|(?<![a-z])(?:key|pass|pwd|env|auth)|(?-i:Key|Pass)"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ENGLISH_ENDING = (
    r"(?:ed|ing|ly|ions?|[ai]ble|ive|ments?|ity|ness|[ae]nce|al|ous|ent|ters|tors?|less|[aiu]tes|ifies)$"
)
_SYMBOL = r"[!@#$%^&*?]"


def is_blanked(value: str) -> bool:
    return bool(re.search(_BLANKED, value))


def is_hash(value: str) -> bool:
    """Or an id. Only its name can tell that it is a credential."""
    return bool(re.fullmatch(r"(?i)(?:0x)?[0-9a-f]+", value) or re.fullmatch(_UUID, value))


def is_random(value: str) -> bool:
    """Most of it was drawn by a machine: letter case and digits alternate more often than in any name."""
    if is_blanked(value) or re.match(r"(?i:sha\d+[:-])|.*(?:Private|Public)Key", value):
        return False
    if re.search(_UUID, value):
        return len(value) < 48
    drawn = sum(len(part) for part in re.findall(r"[A-Za-z0-9]+", value) if _is_drawn(part))
    # Base64 may be cut into short parts by its own signs.
    is_base64 = len(value) >= 20 and 0.25 < sum(map(str.isupper, value)) / len(value) < 0.7
    return drawn >= 8 and drawn * (4 if is_base64 else 2) > len(value)


def is_literal(value: str, may_be_code: bool = False) -> bool:
    """Whether it is a password, in a place where nothing but a password or a stand-in for one can be."""
    if len(value) < 4 or not re.search(r"\w", value) or is_blanked(value) or re.search(_PLACEHOLDER, value):
        return False
    if re.fullmatch(r"[\w+/=-]{16,}", value) and is_random(value):
        return True
    if any(re.fullmatch(pattern, value) for pattern in (_REFERENCE, _USUAL_WORD, _TECHNICAL)):
        return False
    if " " in value:
        return not re.search(
            rf"{_OF_CREDENTIALS}|^(?-i:[A-Z][a-z]+ [a-z])|\b(?:must|is|not|least)\b|^\W", value
        )
    is_name = re.fullmatch(r"[A-Za-z_./:-]+|[a-z0-9]+(?:[_./:-][a-z0-9]+)+", value)
    if (is_name and re.search(_OF_CREDENTIALS, value)) or re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", value):
        return False
    variable = r"_?[a-z]+(?:_[a-z]+\d?)+|[A-Za-z][a-z]+(?:[A-Z][a-z]+){1,2}"
    return not (may_be_code and (re.fullmatch(_CODE, value) or re.fullmatch(variable, value)))


def is_password_like(value: str, shortest_word: int = 14) -> bool:
    """Whether it is a password, in a place where the next word of a sentence could be as well."""
    if len(value) < 6 or not value.isascii() or " " in value or not is_literal(value, may_be_code=True):
        return False
    if is_random(value):
        return True
    if value.isalpha():
        return len(value) >= shortest_word and value.islower() and not re.search(_ENGLISH_ENDING, value)
    if re.search(_SYMBOL, value.rstrip("!?")):
        return bool(re.search("[A-Za-z]", value))
    if re.search("[-_./:=]", value):
        return bool(re.fullmatch(r"(?=.*[A-Z][a-z])(?=.*\d)[\w!-]+", value))
    return bool(re.search(r"\d", value) and re.search("[a-z]", value))


def is_passphrase(value: str) -> bool:
    return bool(re.fullmatch(r"[a-z]{4,}(?:-[a-z]{4,}){2,}(?:-?\d+)?|\d{6,}", value)) and is_literal(value)


def _is_drawn(part: str) -> bool:
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", part)
    if len(part) >= 16 and (re.fullmatch("[0-9a-f]+|[0-9A-Z]+", part) or part.islower()) and len(runs) > 3:
        return True
    if len(part) >= 16 and part.islower() and re.search("[^aeiouy]{6}", part):
        return True
    in_words = sum(
        len(run) for run in runs if re.fullmatch(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})[A-Za-z][a-z]{2,}", run)
    )
    return len(runs) > 2 and len(part) > 3 and in_words < 0.62 * len(part)
