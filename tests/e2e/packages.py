"""Installs the pinned clients on first use, outside the checkout: they take more than a gigabyte."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.repo import REAL_ENVIRONMENT

_HERE = Path(__file__).parent
_CACHE = Path(REAL_ENVIRONMENT.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kbhooks-test-clients"
_COMMANDS = (
    ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"],
    # Only this client needs its install script, which links the native program into place.
    ["node", "node_modules/@anthropic-ai/claude-code/install.cjs"],
)


def installed_packages():
    """The node_modules folder that holds the clients."""
    folder = _CACHE / hashlib.sha256((_HERE / "package-lock.json").read_bytes()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            for name in ("package.json", "package-lock.json"):
                shutil.copy(_HERE / name, folder)
            for command in _COMMANDS:
                done = subprocess.run(
                    command, cwd=folder, env=REAL_ENVIRONMENT, capture_output=True, text=True, timeout=600
                )
                assert done.returncode == 0, f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}"
            (folder / "complete").touch()
    return folder / "node_modules"
