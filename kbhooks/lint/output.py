"""Findings as lines for a terminal, or for GitHub Actions."""

from collections.abc import Iterator

from kbhooks.core.text import counted, one_line
from kbhooks.lint.findings import ERROR, NOTICE, SEVERITIES, WARNING, Finding

_COLOURS = {ERROR: "red", WARNING: "yellow", NOTICE: "cyan"}
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(character): f"%{ord(character):02X}" for character in ":,"}


def report(
    findings: list[Finding], fixed: list[Finding], *, for_github: bool
) -> Iterator[list[tuple[str, str]]]:
    """Each line as pieces of text with their colours."""
    yield from (_line(finding, "fixed", "green") for finding in fixed)
    for finding in findings:
        yield (
            _annotation(finding)
            if for_github
            else _line(finding, finding.severity, _COLOURS[finding.severity])
        )
    yield [(_summary(findings), "")]


def _line(finding: Finding, word: str, colour: str) -> list[tuple[str, str]]:
    place = f"{one_line(finding.path)}:{finding.line}: "
    return [
        (place, ""),
        (f"{word}:", colour),
        (f" {one_line(finding.message)} ", ""),
        (f"[{finding.rule}]", "dim"),
    ]


def _annotation(finding: Finding) -> list[tuple[str, str]]:
    where = f"file={finding.path.translate(_IN_PROPERTY)},line={finding.line},title={finding.rule}"
    return [(f"::{finding.severity} {where}::{finding.message.translate(_IN_MESSAGE)}", "")]


def _summary(findings: list[Finding]) -> str:
    counts = {severity: sum(one.severity == severity for one in findings) for severity in SEVERITIES}
    said = ", ".join(counted(count, severity) for severity, count in counts.items() if count)
    fixable = sum(finding.fixable for finding in findings)
    return f"{said or 'No findings'}." + (f" `kbhooks lint --fix` repairs {fixable:,}." if fixable else "")
