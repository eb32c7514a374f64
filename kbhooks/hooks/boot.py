"""What the launcher runs with `python -I -S`. A script is compiled on every run, so this stays tiny."""

import gc
import sys

if __name__ == "__main__":
    # The process is too short-lived to gain from collecting.
    gc.disable()
    sys.path.append(__file__[: -len("/kbhooks/hooks/boot.py")])
    from kbhooks.hooks.entry import main

    main(sys.argv[1:])
