"""Paying a write-back by saying that there is nothing to record."""

from kbhooks.actions.validation import reason_for_the_log
from kbhooks.session.caller import Caller


def skip(caller: Caller, reason: str) -> None:
    caller.pay("skip", reason=reason_for_the_log(reason, "kbhooks skip --reason 'only a typo was fixed'"))
