"""The `kbhooks` command."""

from __future__ import annotations

import sys


def main() -> None:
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
