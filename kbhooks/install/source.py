"""Where other machines can get kbhooks. Never a bare name: on PyPI that would be someone else's package."""

import ipaddress
import json
import re
from importlib import metadata
from urllib.parse import urlsplit

# Narrow on purpose: the text goes into a shell script, JSON and YAML.
_SHAREABLE = re.compile(
    r"(git\+)?(https|ssh)://(git@)?[\w.-]+(:\d+)?/[\w./@~+%-]+(#subdirectory=[\w./-]+)?", re.A
)


def is_shareable(source: str) -> bool:
    """Whether this is a URL that means the same elsewhere, and holds no password or token."""
    if not _SHAREABLE.fullmatch(source):
        return False
    host = urlsplit(source).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"


def own_source() -> str:
    """The URL that this copy was installed from, as pip takes it; empty if others could not use it."""
    try:
        origin = json.loads(metadata.distribution("kbhooks").read_text("direct_url.json") or "")
        source: str = origin["url"]
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return ""
    if repository := origin.get("vcs_info"):
        # Not the commit, which would differ between teammates who typed the same command.
        revision = repository.get("requested_revision")
        source = f"{repository['vcs']}+{source}" + (f"@{revision}" if revision else "")
    if folder := origin.get("subdirectory"):
        source += f"#subdirectory={folder}"
    return source if is_shareable(source) else ""


def how_to_get(source: str) -> str:
    if source:
        return f"pipx install {source}"
    return "get its source from whoever set it up here, and run pipx install . in that folder"
