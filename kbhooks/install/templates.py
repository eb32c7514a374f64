"""The text that is planted, from templates/."""

import shlex
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from kbhooks.core.events import EVENTS, PASS
from kbhooks.install import interpreter
from kbhooks.install.choices import Installation
from kbhooks.install.edits.base import NOTICE
from kbhooks.install.edits.tables import with_aligned_tables
from kbhooks.install.runtime_specs import installers
from kbhooks.install.source import how_to_get
from kbhooks.records.kinds import KINDS
from kbhooks.runtimes import registry

_SKILL_ENDING = ".md.j2"


def render(template: str, **values: Any) -> str:
    text = _environment().get_template(template).render(notice=NOTICE, **values)
    return with_aligned_tables(text) if template.endswith(".md.j2") else text


def skills(values: dict[str, Any]) -> dict[str, str]:
    """The text of each SKILL.md, by the skill's name."""
    files = sorted(file.name for file in (resources.files("kbhooks.templates") / "skills").iterdir())
    return {
        name.removesuffix(_SKILL_ENDING): render(f"skills/{name}", kinds=KINDS, **values) for name in files
    }


def launcher(installation: Installation) -> str:
    """It knows every runtime, since a teammate may install others privately."""
    neutral = {
        f"{runtime} {event}": registry.adapter(runtime).reply(event, PASS, {}).strip()
        for runtime in registry.NAMES
        for event in EVENTS
    }
    return render(
        "launcher.sh.j2",
        scope=installation.scope,
        neutral_replies={call: reply for call, reply in neutral.items() if reply},
        show_system_message=[
            name for name, installer in installers().items() if installer.shows_system_message
        ],
        how_to_get=how_to_get(installation.source),
        failure=interpreter.FAILURE,
    )


@cache
def _environment() -> jinja2.Environment:
    folder = resources.files("kbhooks.templates")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["shell_word"] = shlex.quote
    return environment
