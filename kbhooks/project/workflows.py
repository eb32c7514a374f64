"""The ways of working that `install` offers, and the sentences that tell an agent what a config enforces."""

from __future__ import annotations

from kbhooks.project.config import Config

# The values of guard.mode, write-back and land.mode.
WORKFLOWS = {
    "parallel": ("refuse", "require", "merge"),
    "solo": ("auto", "auto", "merge"),
    "pull-request": ("refuse", "require", "pull-request"),
}
WORKFLOW_KEYS = ("guard.mode", "write-back", "land.mode")

_WAY_BACK = {
    "merge": "`git commit` and `kbhooks land`",
    "pull-request": "`git commit` and `kbhooks land --push`, then open a pull request",
}


def modes_of(config: Config) -> tuple[str, str, str]:
    """As they hold on a person's machine."""
    guard, write_back, _ = WORKFLOWS["parallel"]
    return config.guard_mode or guard, config.write_back or write_back, config.land_mode


def rules_of(guard: str, write_back: str, land: str, *, at_root: bool = False) -> dict[str, str]:
    """By its name, the sentences of each rule that is on."""
    rules = {}
    if guard == "auto":
        rules["shared-checkout"] = (
            f"edit in {'each repository' if at_root else 'this checkout'} as usual. While another session is"
            f" writing {'there' if at_root else 'here'}, your write is refused"
            " with the command that makes a worktree."
        )
    elif guard != "off":
        outcome = "draw a warning" if guard == "warn" else "are refused"
        first = " a repository, run `cd REPO && " if at_root else ", run `"
        rules["shared-checkout"] = (
            f"before editing{first}kbhooks start NAME` and work in the worktree that it prints; writes to the"
            f" shared checkout {outcome}. Finish there in one call:"
            f" {'the write-back, ' * (write_back == 'require')}{_WAY_BACK[land]}."
            " If the user wants to review first: `kbhooks land --uncommitted`."
        )
    if write_back != "off":
        occasion = "fixing a failure, a correction" if write_back == "auto" else "changing files"
        rules["write-back"] = (
            f"after {occasion} or a long investigation, run one of"
            " `kbhooks add KIND 'TITLE' --summary ...` (see its --help), `kbhooks reuse ID` or"
            " `kbhooks skip --reason '...'` before you stop."
        )
    return rules
