"""The two commands by which a session answers a hook without writing a record: `skip` and `here`."""

from __future__ import annotations

from kbhooks.core.caller import pay
from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.journal import log_usage
from kbhooks.core.project import Project
from kbhooks.core.session import Session
from kbhooks.core.text import one_line
from kbhooks.records.secrets import mask_secrets

_REASON_CHARS = 200


def skip_write_back(project: Project, token: str | None, reason: str) -> None:
    pay(project, token, "skip", reason=_for_the_log(reason, 'kbhooks skip --reason "only a typo was fixed"'))


def lift_guard(project: Project, token: str | None, reason: str) -> None:
    logged = _for_the_log(reason, 'kbhooks here --reason "the user asked to resolve this conflict"')
    if project.guard_mode == "strict":
        raise KbError("the config says `guard: strict`, which has no `here`", "kbhooks start NAME")
    if token is None:
        raise KbError(
            "`here` lifts the guard for one agent session, and none is known; a human is never stopped",
            'kbhooks here --reason "WHY" --session TOKEN    # the refusal gives the token',
        )
    with Session(project, token) as session:
        session.guard_lifted = True
    log_usage(project, "here", session=token, reason=logged)


def _for_the_log(reason: str, example: str) -> str:
    if not reason.strip():
        raise UsageError("the reason is empty", example)
    return one_line(mask_secrets(reason), _REASON_CHARS)
