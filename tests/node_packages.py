"""Installs pinned Node packages on first use, outside the checkout: the clients take more than a gigabyte."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from tests.repo import IN_CI, REAL_ENVIRONMENT

_CACHE = Path(REAL_ENVIRONMENT.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kbhooks-test-clients"


def cannot_run(reason):
    (pytest.fail if IN_CI else pytest.skip)(reason)


def installed_packages(name, *install_scripts):
    """The node_modules folder for the package.json in tests/NAME. Only the named scripts are run."""
    if not (shutil.which("node") and shutil.which("npm")):
        cannot_run("this needs Node.js and npm")
    source = Path(__file__).parent / name
    folder = _CACHE / hashlib.sha256((source / "package-lock.json").read_bytes()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            for file in ("package.json", "package-lock.json"):
                shutil.copy(source / file, folder)
            install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            for command in (install, *(["node", f"node_modules/{script}"] for script in install_scripts)):
                done = subprocess.run(
                    command, cwd=folder, env=REAL_ENVIRONMENT, capture_output=True, text=True, timeout=600
                )
                assert done.returncode == 0, f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}"
            (folder / "complete").touch()
    return folder / "node_modules"
