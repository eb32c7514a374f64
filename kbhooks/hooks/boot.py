"""What the launcher runs with `python -I -S`. A script is compiled on every run, so this stays tiny."""

import sys

if __name__ == "__main__":
    sys.path.append(__file__[: -len("/kbhooks/hooks/boot.py")])
    from kbhooks.hooks.entry import main

    main(sys.argv[1:])
