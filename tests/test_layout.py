"""The rules of docs/architecture.md that a program can check. `lint-imports` holds the layers."""

import ast
import graphlib
import tomllib
from collections import Counter

import grimp

from kbhooks.cli.reference import every_command
from kbhooks.install.runtime_specs import installers
from kbhooks.runtimes import registry
from tests.repo import ROOT

SOURCES = [path for path in (ROOT / "kbhooks").rglob("*.py") if path.name != "__init__.py"]


def test_no_files_import_each_other_in_a_circle():
    """Late imports count, and so do those for type checking."""
    graph = grimp.build_graph("kbhooks", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > len(SOURCES)


def test_no_folder_but_that_of_the_commands_is_crowded():
    sizes = Counter(str(path.parent.relative_to(ROOT)) for path in SOURCES)
    assert [folder for folder, size in sizes.items() if size > 16] == ["kbhooks/cli/commands"]


def test_no_private_module_is_imported():
    nodes = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes()))]
    names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)} - {"__future__"}
    names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert "sqlite3" in names
    assert [name for name in names if "._" in f".{name}"] == []


def test_each_runtime_is_an_adapter_and_a_yaml_file():
    """The one file without an adapter plants only instructions."""
    assert sorted([*registry.NAMES, "agents-md"]) == sorted(installers())


def test_help_lists_each_command_in_one_group(repo):
    lines = repo.kb("--help").out.partition("Commands:")[2].splitlines()
    listed = [line.split()[0] for line in lines if line[:4] == "    " and line[4] != " "]
    assert sorted(listed) == [path.split()[1] for path, _ in every_command() if path.count(" ") == 1]


def test_the_wheel_has_every_package():
    """An editable install finds one that is left out, so no other quick test would tell."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {".".join(file.parent.relative_to(ROOT).parts) for file in ROOT.glob("kbhooks/**/*.py")}
    assert found - set(listed) == set()
