"""The payloads under fixtures/, by `RUNTIME/NAME`."""

import json

from kbhooks.runtimes.registry import adapter
from tests.repo import FIXTURES

FOLDER = FIXTURES / "payloads"
APP = "/home/dev/app"
ALL = sorted(
    f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("*/*.json") if path.stem != "pre-compress"
)


def payload_of(name, root=APP):
    return json.loads((FOLDER / f"{name}.json").read_text().replace(APP, str(root)))


def hook_of(name):
    """The runtime and the event that a payload belongs to."""
    runtime, _, stem = name.partition("/")
    opening = stem.partition("-")[0]
    return runtime, opening if opening in ("session", "prompt", "after", "stop") else "write"


def parsed(name, **changes):
    runtime, event = hook_of(name)
    return adapter(runtime).parse(event, payload_of(name) | changes)
