"""What `install` finds in the repositories under a root: their stores, and notes that could be one."""

import os
from collections.abc import Iterator
from typing import Any

from kbhooks.core.files import relative_to
from kbhooks.git.run import Git, GitError
from kbhooks.install.choices import Installation
from kbhooks.project.config import NOTE_SUFFIXES, place_of
from kbhooks.project.family import inner_repositories
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.stores.store import is_note_name

ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf")
# Of a knowledge base's files. It may have a script or two, and a licence.
_SHARE_OF_NOTES = 0.75


def found_repositories(installation: Installation) -> Iterator[dict[str, Any]]:
    """Each one's path, whether it is set up, and its stores that the root recalls. It writes nothing."""
    root = installation.project
    listed = [
        *root.config.stores,
        *({"path": path} for path in installation.stores + installation.private_stores),
    ]
    for one in [] if installation.scope == "user" else inner_repositories(root):
        places = [place_of(entry, root.root) for entry in listed]
        if not one.lender:
            own = one.without_trace().config.stores
            places = [one.store, *(place_of(entry, one.root) for entry in own), *places]
        inside = (place for place in dict.fromkeys(places) if relative_to(place, one.root) is not None)
        stores = [root.display(place) for place in inside if os.path.exists(place)]
        yield {"path": root.display(one.root), "set_up": not one.lender, "stores": stores}


def is_knowledge_base(top: str) -> bool:
    """Whether this is a repository that holds little but notes."""
    try:
        tracked = Git(top).paths("ls-files", "-z") if os.path.lexists(os.path.join(top, ".git")) else []
    except GitError:
        return False
    seen = (name for name in tracked if "/." not in f"/{name}" and not name.startswith(f"{RAW_FOLDER}/"))
    files = [name.lower() for name in seen if not name.lower().endswith(ATTACHMENTS)]
    notes = sum(name.endswith(NOTE_SUFFIXES) for name in files)
    return any(map(is_note_name, files)) and notes >= _SHARE_OF_NOTES * len(files)
