"""Where other machines can get kbhooks. Never a bare name: on PyPI that would be someone else's package."""

import ipaddress
import json
import os
import re
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlsplit

from kbhooks import __version__
from kbhooks.git.run import Git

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
    origin = _origin()
    source: str = origin.get("url", "")
    if repository := origin.get("vcs_info"):
        # Not the commit, which would differ between teammates who typed the same command.
        revision = repository.get("requested_revision")
        source = f"{repository['vcs']}+{source}" + (f"@{revision}" if revision else "")
    if folder := origin.get("subdirectory"):
        source += f"#subdirectory={folder}"
    return source if is_shareable(source) else ""


def own_revision() -> str:
    """What follows a Git URL to name this very copy: its commit, or else the tag of its version."""
    origin = _origin()
    commit = origin.get("vcs_info", {}).get("commit_id", "")
    folder = unquote(urlsplit(origin["url"]).path) if "dir_info" in origin else ""
    if folder and os.path.exists(os.path.join(folder, ".git")):
        commit = Git(folder).ask("rev-parse", "--verify", "-q", "HEAD")
    return f"@{commit or 'v' + __version__}"


def without_revision(source: str) -> str:
    return re.sub(r"^(git\+\w+://[^/]*/[^@#]*)@[^#]*", r"\1", source)


def _origin() -> dict[str, Any]:
    try:
        return dict(json.loads(metadata.distribution("kbhooks").read_text("direct_url.json") or ""))
    except (metadata.PackageNotFoundError, ValueError):
        return {}


def how_to_get(source: str) -> str:
    if source:
        return f"pipx install {source}"
    return "get its source from whoever set it up here, and run pipx install . in that folder"
