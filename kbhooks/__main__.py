"""The `kbhooks` command."""

from __future__ import annotations

import gc
import sys


def main() -> None:
    # Commands make many small objects and few cycles. At the usual rate, collecting is a third of `list`.
    gc.set_threshold(1_000_000)
    arguments = sys.argv[1:]
    # A hook must not pay for click, nor exit 2 on a usage error: a runtime reads that as a refusal.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from kbhooks.hooks.entry import main as run_hook

        run_hook(arguments[1:])
        return

    from kbhooks.cli.main import cli

    cli(prog_name="kbhooks")


if __name__ == "__main__":
    main()
