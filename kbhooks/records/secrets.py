"""Finding text that is shaped like a credential. Nothing is ever checked against a service."""

from __future__ import annotations

import functools
import importlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

MASK = "[masked]"

# Some of the library's patterns backtrack over a whole line, so they see only this much around a hint.
_BEFORE, _AFTER = 120, 400
_TOKEN_REST = re.compile(r"[\w+/=-]*")
_KEY_REST = re.compile(r"(?s).{0,16000}?-----END[A-Z0-9 ]*-----|[- A-Z]*(?:\s+[\w+/=]{16,})*")
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{16}")
_BLANKED = re.compile(r"(?i)x{8}|your[_-]|redacted|placeholder|[_-]here$")
_STAND_IN = re.compile(
    r"(?i)^[$%<{\[(*/~]|[<>{}\[\]()…]|\.\.\.|\*\*\*|xxx|your|example|sample|dummy|fake|changeme|change[_-]me"
    r"|redacted|placeholder|[_-]here$|^my[_-]?(?:secret|password)"
    r"|^(?:my|the|test)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token)$"
    r"|^(?:postgres|root|admin|guest|user|test|none|null|true|false|required|optional|string)$"
)
# The name of a variable, a setting or a file, rather than a value.
_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_]+(?:[./:][A-Za-z_][\w-]*)+|[a-z]+(?:_[a-z]+)+")
_HASH_OR_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|sha\d+[:-].*")
_SET_TO = r"""["'`*]{0,2}[ \t]{0,8}(?::=|=>|=|:)\*{0,2}[ \t]{0,8}"""
_ARGUMENT = r"""["']?(?P<value>[^\s"'`,;]{3,}[^\s"'`,;.:])"""


def _is_filled_in(value: str) -> bool:
    return not _BLANKED.search(value)


def _is_value(value: str) -> bool:
    return not _STAND_IN.search(value) and not _NAME.fullmatch(value)


def _is_not_a_word(value: str) -> bool:
    return _is_value(value) and not re.fullmatch(r"[^\W\d]+|[a-z]+\d*(?:-[a-z]+)+", value)


def _is_argument(value: str) -> bool:
    """Not the next word of a sentence about an option."""
    return _is_value(value) and not value.startswith("-") and (len(value) > 9 or not value.isalpha())


def _is_random(value: str) -> bool:
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(mixed) and _is_value(value) and not _HASH_OR_UUID.fullmatch(value)


class Shape(NamedTuple):
    kind: str
    # Lower-case text, one of which every match holds. Most notes hold none and cost no more than that.
    hints: tuple[str, ...]
    # A plugin of detect-secrets, or a pattern of our own where it has none or an outdated one.
    plugin: str = ""
    pattern: str = ""
    is_real: Callable[[str], bool] = _is_filled_in


SHAPES = (
    Shape("private key", ("private key", "putty-user-key"), "private_key.PrivateKeyDetector"),
    Shape("private key", ("private key",), pattern="BEGIN ENCRYPTED PRIVATE KEY"),
    Shape("AWS access key", ("akia", "asia", "abia", "acca"), "aws.AWSKeyDetector"),
    Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), "github_token.GitHubTokenDetector"),
    Shape("GitHub token", ("github_pat_",), pattern=r"github_pat_\w{30,}"),
    Shape("GitLab token", ("glpat-", "gldt-", "glrt-", "glptt-"), "gitlab_token.GitLabTokenDetector"),
    Shape("Anthropic key", ("sk-ant-",), pattern=r"\bsk-ant-[\w-]{20,}"),
    Shape(
        "OpenAI key", ("sk-",), pattern=r"\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"
    ),
    Shape("Slack token", ("xox", "hooks.slack.com"), "slack.SlackDetector"),
    Shape("Slack token", ("xapp-",), pattern=r"\bxapp-\d-[\w-]{20,}"),
    Shape("Stripe key", ("k_live_",), "stripe.StripeDetector"),
    Shape("SendGrid key", ("sg.",), "sendgrid.SendGridDetector"),
    Shape("PyPI token", ("pypi-age",), "pypi_token.PypiTokenDetector"),
    Shape("Azure storage key", ("accountkey=",), "azure_storage_key.AzureStorageKeyDetector"),
    Shape("npm token", ("npm_",), pattern=r"\bnpm_[A-Za-z0-9]{36}"),
    Shape("Google API key", ("aiza",), pattern=r"\bAIza[\w-]{35}"),
    Shape("Hugging Face token", ("hf_",), pattern=r"\bhf_[A-Za-z0-9]{34}"),
    Shape("JSON web token", ("eyj",), pattern=r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    Shape("password in a URL", ("://",), "", r"://[^\s:/@]*:(?P<value>[^\s/@]{3,})@[\w\[]", _is_value),
    Shape("bearer token", ("bearer ",), "", r"(?i)\bbearer +(?P<value>[\w.~+/=-]{16,})", _is_random),
    Shape(
        "basic authorization",
        ("basic ",),
        pattern=rf"(?i)authorization{_SET_TO}[\"']?basic +(?P<value>[A-Za-z0-9+/]{{12,}}=*)",
    ),
    Shape(
        "password",
        ("passw", "passphrase"),
        pattern=rf"""(?i)pass(?:word|wd|phrase){_SET_TO}(["'])(?P<value>[^\s"']{{6,}})\1""",
        is_real=_is_value,
    ),
    Shape(
        "password",
        ("passw", "passphrase"),
        pattern=rf"""(?i)pass(?:word|wd|phrase)(?:{_SET_TO}| is )[`"']?"""
        r"""(?P<value>[^\s"'`,;]{5,}[^\s"'`,;.:])""",
        is_real=_is_not_a_word,
    ),
    Shape(
        "password",
        ("pwd=", "_pass="),
        pattern=rf"(?i)(?:_pwd|_pass|;pwd)={_ARGUMENT}",
        is_real=_is_value,
    ),
    Shape(
        "password in a command",
        ("--passw", "sshpass", "mysql", "mariadb", "curl "),
        pattern=r"(?:--passw(?:or)?d[ =]|sshpass +-p ?|\b(?:mysql|mariadb)\w* (?:[^\n|;&`]{0,100} )?-p"
        rf"""|\bcurl [^\n|;&`]{{0,200}}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{{1,64}}:){_ARGUMENT}""",
        is_real=_is_argument,
    ),
    Shape(
        "secret value",
        ("secret", "token", "key"),
        pattern=r"(?i)(?:secret|token|(?:api|access|secret|private|auth)[_ -]?key)"
        rf"(?:{_SET_TO}| is | (?![0-9a-f]{{40}}\b))"
        r"""["'`]?(?P<value>[\w+/=.~-]{16,})(?![\w(\[])""",
        is_real=_is_random,
    ),
)


def find_secrets(text: str) -> list[tuple[int, str]]:
    """The line, counted from 1, and the kind of each credential in the text."""
    found, line, counted_to = [], 1, 0
    for start, _, kind in _spans(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        found.append((line, kind))
    return list(dict.fromkeys(found))


def mask_secrets(text: str) -> str:
    pieces, position = [], 0
    for start, end, _ in _spans(text):
        pieces += [text[position:start], MASK]
        position = end
    return "".join(pieces) + text[position:]


def _spans(text: str) -> list[tuple[int, int, str]]:
    """Where the secrets are, in order and without overlaps. The earlier row of SHAPES names the kind."""
    # One byte for each character, so that a position in it is a position in the text.
    lowered = text.encode("ascii", "replace").lower().decode()
    found = [span for shape in SHAPES for span in _matches(shape, text, lowered)]
    spans: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1]), spans[-1][2]
        else:
            spans.append((start, end, kind))
    return spans


def _matches(shape: Shape, text: str, lowered: str) -> Iterator[tuple[int, int, str]]:
    for hint in shape.hints:
        at = lowered.find(hint)
        while at >= 0:
            reached = at + _AFTER // 2
            for pattern in _patterns(shape.plugin, shape.pattern):
                for match in pattern.finditer(text, max(0, at - _BEFORE), at + _AFTER):
                    if span := _extent(shape, match, text):
                        yield *span, shape.kind
                        reached = max(reached, span[1])
            at = lowered.find(hint, reached)


def _extent(shape: Shape, match: re.Match[str], text: str) -> tuple[int, int] | None:
    """All of the credential that the match is part of; None for a placeholder."""
    start, end = match.span("value" if "value" in match.re.groupindex else 0)
    is_key = shape.kind == "private key"
    rest = (_KEY_REST if is_key else _TOKEN_REST).match(text, end)
    if is_key and not _KEY_MATERIAL.search(text, end, end + _AFTER):
        return None
    return (start, rest.end() if rest else end) if shape.is_real(text[start:end]) else None


@functools.cache
def _patterns(plugin: str, pattern: str) -> list[re.Pattern[str]]:
    if not plugin:
        return [re.compile(pattern)]
    module, _, name = plugin.partition(".")
    return list(getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), name).denylist)
