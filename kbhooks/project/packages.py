"""The package managers that a working tree uses, told from its files alone."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kbhooks.core.files import names_in, read_json, read_optional
from kbhooks.core.text import operand

# What a project installs into itself. None of it is the project's own.
DEPENDENCY_FOLDERS = ("node_modules", "site-packages", ".venv", "venv", ".conda", ".tox", ".nox", "vendor")
# A manifest in one of these is not needed to work on the project.
_ASIDE = {
    *("doc", "docs", "example", "examples", "samples", "demo", "benchmarks", "template", "templates"),
    *("test", "tests", "fixtures", "testdata", "third_party", "build", "dist", *DEPENDENCY_FOLDERS),
}
_GROUPS_OF_FOLDERS = ("apps", "packages", "services")
_FOR_TESTS = ("dev", "test", "tests", "testing")
_REQUIREMENTS = (
    "requirements.txt",
    *(form.format(name) for name in _FOR_TESTS for form in ("requirements-{}.txt", "{}-requirements.txt")),
    *(form.format(name) for name in _FOR_TESTS for form in ("requirements_{}.txt", "requirements/{}.txt")),
)
_VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env")


class Manager(NamedTuple):
    name: str
    # A folder has one manager for each language: the first that fits.
    language: str
    # Any of these shows the manager, and a change to it outdates what is installed.
    locks: tuple[str, ...]
    # A fresh worktree lacks the first, unless it has another. Empty if the tool fetches what it needs.
    makes: tuple[str, ...]
    # It rewrites no lock file, and installs only into its folder, whatever environment is active.
    setup: str
    # For an environment that the user made in their own way, where `setup` would make a second one.
    update: str = ""
    # What the lock file must hold.
    sign: str = ""
    # These show the manager in a project without a lock file.
    manifests: tuple[str, ...] = ()


_NODE = ("node_modules",)
MANAGERS = (
    Manager("uv", "python", ("uv.lock",), _VIRTUAL_ENVIRONMENTS, "uv sync --frozen{extras}{groups}"),
    Manager(
        "Poetry",
        "python",
        ("poetry.lock",),
        _VIRTUAL_ENVIRONMENTS,
        "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true"
        " poetry install",
        "poetry install",
    ),
    Manager(
        "conda",
        "python",
        ("environment.yml", "environment.yaml"),
        (".conda", *_VIRTUAL_ENVIRONMENTS),
        "conda env update --prefix ./.conda --file {lock} && echo '*' > .conda/.gitignore",
        "conda env update --file {lock}",
        sign="dependencies:",
    ),
    Manager(
        "pip",
        "python",
        _REQUIREMENTS,
        _VIRTUAL_ENVIRONMENTS,
        "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install{requirements}{itself}",
        "pip install{requirements}",
        manifests=("pyproject.toml", "setup.py"),
    ),
    Manager("pnpm", "node", ("pnpm-lock.yaml",), _NODE, "pnpm install --frozen-lockfile"),
    Manager("Bun", "node", ("bun.lock", "bun.lockb"), _NODE, "bun install --frozen-lockfile"),
    Manager(
        "Yarn", "node", ("yarn.lock",), (*_NODE, ".pnp.cjs"), "yarn install --immutable", sign="__metadata:"
    ),
    Manager("Yarn classic", "node", ("yarn.lock",), _NODE, "yarn install --frozen-lockfile"),
    Manager("npm", "node", ("package-lock.json", "npm-shrinkwrap.json"), _NODE, "npm ci"),
    Manager("npm", "node", (), _NODE, "npm install --no-package-lock", manifests=("package.json",)),
    Manager("Cargo", "rust", ("Cargo.lock",), (), "cargo fetch --locked"),
    Manager("Go", "go", ("go.sum", "go.mod"), (), "go mod download"),
)


class Package(NamedTuple):
    """A folder with its manager. Paths are relative to the top, where the folder is ""."""

    top: str
    folder: str
    manager: Manager
    # The manager's files that are there, relative to the folder.
    files: list[str]

    @property
    def locks(self) -> list[str]:
        return [os.path.join(self.folder, name) for name in self.files if name in self.manager.locks]

    @property
    def lacks(self) -> str:
        made = [os.path.join(self.folder, name) for name in self.manager.makes]
        # `env` is also a name for a folder of settings.
        signs = [f"{path}/bin" if os.path.basename(path) == "env" else path for path in made]
        is_needed = self.manager.language != "node" or _has_dependencies(self._path("package.json"))
        is_there = any(os.path.exists(os.path.join(self.top, sign)) for sign in signs)
        return made[0] if made and is_needed and not is_there else ""

    def command(self, *, update: bool = False) -> str:
        """To be run at the top."""
        text = (update and self.manager.update) or self.manager.setup
        text = text.format_map(self._details()) if "{" in text else text
        return f"(cd {operand(self.folder)} && {text})" if self.folder else text

    def _details(self) -> dict[str, str]:
        settings = _pyproject(self._path("pyproject.toml"))
        extras = _for_tests(settings.get("project"), "optional-dependencies")
        groups = [name for name in _for_tests(settings, "dependency-groups") if name != "dev"]
        itself = shlex.quote(f".[{','.join(extras)}]" if extras else ".")
        requirements = [name for name in self.files if name in _REQUIREMENTS]
        # Beside a list of requirements, a bare `[project]` is most often an application: nothing to build.
        is_built = not requirements or "build-system" in settings or "setup.py" in self.files
        return {
            "lock": self.files[0],
            "extras": "".join(f" --extra {name}" for name in extras),
            "groups": "".join(f" --group {name}" for name in groups),
            "requirements": "".join(f" -r {name}" for name in requirements),
            "itself": f" -e {itself}" if is_built else "",
        }

    def _path(self, name: str) -> str:
        return os.path.join(self.top, self.folder, name)


def packages_in(top: str, ignored: Collection[str] = ()) -> list[Package]:
    """At the top and a folder down. `ignored` has the files, and the folders with a slash, to pass over."""
    found: dict[tuple[str, str], Package] = {}
    for folder in ("", *_folders(top, "", ignored)):
        names = {*names_in(os.path.join(top, folder))}
        for manager in MANAGERS:
            # Without a lock file of its own, a folder is a member of the workspace above it.
            is_member = folder and ("", manager.language) in found
            files = [
                name
                for name in (*manager.locks, *(() if is_member else manager.manifests))
                if name.partition("/")[0] in names
                and os.path.join(folder, name) not in ignored
                and _shows(manager, os.path.join(top, folder, name))
            ]
            if files:
                found.setdefault((folder, manager.language), Package(top, folder, manager, files))
    return list(found.values())


def setup_command(packages: list[Package]) -> str:
    return " && ".join(package.command() for package in packages)


def apart() -> str:
    """Shell text to go before a command in a worktree, lest uv point everyone's environment at that tree."""
    is_common = os.path.isabs(os.environ.get("UV_PROJECT_ENVIRONMENT", ""))
    return "unset UV_PROJECT_ENVIRONMENT; " if is_common else ""


def _folders(top: str, parent: str, ignored: Collection[str]) -> Iterator[str]:
    for name in names_in(os.path.join(top, parent)):
        folder = os.path.join(parent, name)
        path = os.path.join(top, folder)
        if name[0] == "." or name.lower() in _ASIDE or f"{folder}/" in ignored or not os.path.isdir(path):
            continue
        if name.isprintable() and not os.path.islink(path) and not os.path.exists(f"{path}/.git"):
            yield folder
            yield from _folders(top, folder, ignored) if folder in _GROUPS_OF_FOLDERS else ()


def _shows(manager: Manager, path: str) -> bool:
    """A manifest may hold no more than the settings of a tool."""
    name = os.path.basename(path)
    if name == "package.json":
        return _has_dependencies(path)
    if name == "pyproject.toml":
        return bool({"project", "build-system"} & _pyproject(path).keys())
    sign = "setup(" if name == "setup.py" else manager.sign
    return sign in read_optional(path) if sign else os.path.isfile(path)


def _has_dependencies(package_json: str) -> bool:
    settings = read_json(package_json)
    keys = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
    is_workspace = os.path.exists(os.path.join(os.path.dirname(package_json), "pnpm-workspace.yaml"))
    return is_workspace or any(map(settings.get, keys))


def _pyproject(path: str) -> dict[str, Any]:
    import tomllib

    with suppress(ValueError, RecursionError):
        return tomllib.loads(read_optional(path))
    return {}


def _for_tests(table: Any, key: str) -> list[str]:
    sets = table.get(key) if isinstance(table, dict) else None
    return [name for name in _FOR_TESTS if isinstance(sets, dict) and name in sets]
