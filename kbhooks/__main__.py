"""The `kbhooks` command."""

from __future__ import annotations

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook must not pay for click, nor exit 2 on a usage error: a runtime reads that as a refusal.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from kbhooks.hooks.entry import main as run_hook

        run_hook(arguments[1:])
        return

    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # In such a locale, arguments and file names would arrive as escaped bytes.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])

    if arguments[:1] == ["find"]:
        from kbhooks.cli.quick_find import try_find

        if try_find(arguments[1:]):
            # All is printed and flushed, and tearing the interpreter down would add a tenth to the time.
            os._exit(0)

    from kbhooks.cli.main import cli

    cli(prog_name="kbhooks")


if __name__ == "__main__":
    main()
