"""Working out the strings and paths in a Python script from its text, without running any of it."""

from __future__ import annotations

import ast
import os

from kbhooks.core.files import names_in
from kbhooks.guard.calls import SOME_NAME, UNKNOWN, is_known
from kbhooks.guard.flow import has_time
from kbhooks.guard.patterns import escape, glob
from kbhooks.guard.variables import lookup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from kbhooks.guard.shell import Shell

    Value = str | bool | list["Value"]


class PathText(str):
    """A `pathlib.Path`, whose `replace` and `open` mean other things than a string's."""


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else UNKNOWN


def _joined(*parts: str) -> str:
    """An unknown part may be an absolute path, which would replace all that comes before it."""
    return UNKNOWN if any(part.startswith(UNKNOWN) for part in parts) else os.path.join("", *parts) or "."


def _parent(path: str) -> str:
    return UNKNOWN if path.endswith(UNKNOWN) else os.path.dirname(path) or "."


_ATTRIBUTES: dict[str, Callable[[str], str]] = {
    "parent": lambda path: PathText(_parent(path)),
    "name": lambda path: os.path.basename(path).replace(UNKNOWN, SOME_NAME),
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0].replace(UNKNOWN, SOME_NAME),
    "suffix": lambda path: os.path.splitext(path)[1] if is_known(path) else UNKNOWN,
}
# Each takes the shell, then the arguments. A method's first argument is its object.
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "pathlib.Path": lambda _, *parts: PathText(_joined(*parts)),
    "pathlib.Path.cwd": lambda shell: PathText(shell.cwd),
    "pathlib.Path.home": lambda _: PathText(os.path.expanduser("~")),
    "os.getcwd": lambda shell: str(shell.cwd),
    "os.getenv": lambda shell, name, default=UNKNOWN: (lookup(shell, name) or [default])[0],
    "os.listdir": lambda shell, path=".": [*names_in(shell.path(path) or UNKNOWN)],
    "os.path.join": lambda _, *parts: _joined(*parts),
    "os.path.dirname": lambda _, path: _parent(path),
    "os.path.basename": lambda _, path: _ATTRIBUTES["name"](path),
    "os.path.abspath": lambda shell, path: shell.path(path) or UNKNOWN,
    "os.path.expanduser": lambda _, path: os.path.expanduser(path),
    "glob.glob": lambda shell, pattern: [*glob(shell, pattern, deep=True)],
    "str": lambda _, text: f"{text}",
    "Path.joinpath": lambda _, *parts: PathText(_joined(*parts)),
    "Path.resolve": lambda shell, path: PathText(shell.path(path) or UNKNOWN),
    "Path.expanduser": lambda _, path: PathText(os.path.expanduser(path)),
    "Path.with_suffix": lambda _, path, suffix: PathText(os.path.splitext(path)[0] + suffix),
    "Path.with_name": lambda _, path, name: PathText(_joined(_parent(path), name)),
    "Path.glob": lambda shell, path, pattern: _paths(shell, path, pattern),
    "Path.rglob": lambda shell, path, pattern: _paths(shell, path, f"**/{pattern}"),
    "Path.iterdir": lambda shell, path: _paths(shell, path, "*"),
    "str.endswith": lambda _, text, end: text.endswith(end) if is_known(text + end) else UNKNOWN,
    "str.startswith": lambda _, text, start: text.startswith(start) if is_known(text + start) else UNKNOWN,
    "str.split": lambda _, text: [*text.split()],
}
_SAME = {"os.environ.get": "os.getenv", "glob.iglob": "glob.glob", "Path.absolute": "Path.resolve"}


def _paths(shell: Shell, folder: str, pattern: str) -> Value:
    return [PathText(path) for path in glob(shell, f"{escape(folder)}/{pattern}", deep=True)]


class Values:
    def __init__(self, shell: Shell, arguments: list[str]) -> None:
        self.shell = shell
        self.names: dict[str, Value] = {}
        self.imports = {"Path": "pathlib.Path"}
        self._arguments = arguments

    def called(self, name: str, owner: Value, given: list[Value], named: dict[str, Value]) -> None:
        """Told of each call, with the dotted name of the function and the object that it belongs to."""

    def bind(self, target: ast.expr | None, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            for at, inner in enumerate(target.elts):
                self.bind(inner, value[at] if isinstance(value, list) and at < len(value) else UNKNOWN)

    def items(self, node: ast.expr) -> list[Value]:
        found = self.value(node)
        if isinstance(node, ast.Dict | ast.Name) and isinstance(found, _Pairs):
            return [pair[0] for pair in found if isinstance(pair, list)]
        return found if isinstance(found, list) else [UNKNOWN]

    def value(self, node: ast.expr) -> Value:
        found = self._compound(node) if isinstance(node, _COMPOUND) else self._simple(node)
        self.shell.run.spend(1, 0 if isinstance(found, bool) else len(found))
        return found

    def _simple(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(str() as text):
                return text.replace("_UNKNOWN_", UNKNOWN).replace("_SOME_NAME_", SOME_NAME)
            case ast.Constant(bool() as truth):
                return truth
            case ast.Name(name):
                return self.names.get(name, UNKNOWN)
            case ast.JoinedStr(parts):
                return "".join(text_of(self.value(part)) for part in parts)
            case ast.FormattedValue(inner):
                return self.value(inner)
            case ast.List(items) | ast.Tuple(items):
                return [self.value(item) for item in items]
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return _Pairs([self.value(key) if key else UNKNOWN, self.value(item)] for key, item in pairs)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return UNKNOWN
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return UNKNOWN

    def _compound(self, node: ast.expr) -> Value:
        match node:
            case ast.BinOp(left, operator, right):
                one, other = text_of(self.value(left)), text_of(self.value(right))
                if isinstance(operator, ast.Div):
                    return PathText(_joined(one, other))
                return one + other if isinstance(operator, ast.Add) else UNKNOWN
            case ast.Attribute(inner, name):
                owner = self.value(inner)
                if isinstance(owner, PathText) and name in _ATTRIBUTES:
                    return _ATTRIBUTES[name](owner)
                return [*self._arguments] if self._dotted(node) == "sys.argv" else UNKNOWN
            case ast.Subscript(inner, key):
                return self._item(inner, key)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as operator], [right]):
                return _compared(self.value(left), operator, self.value(right))
            case ast.UnaryOp(ast.Not(), inner):
                truth = self.value(inner)
                return not truth if isinstance(truth, bool) else UNKNOWN
            case ast.BoolOp(operator, parts):
                decisive = isinstance(operator, ast.Or)
                return decisive if decisive in [self.value(part) for part in parts] else UNKNOWN
            case ast.ListComp(element, [source]) | ast.GeneratorExp(element, [source]):
                return self._each(element, source)
        return self._simple(node)

    def _item(self, inner: ast.expr, key: ast.expr) -> Value:
        if self._dotted(inner) == "os.environ":
            return _FUNCTIONS["os.getenv"](self.shell, text_of(self.value(key)))
        items = self.value(inner)
        match key:
            case ast.Constant(int() as at) if type(items) is list and at < len(items):
                return items[at]
            case ast.Slice(ast.Constant(int() as at), None, None) if isinstance(items, list):
                return items[at:]
        return UNKNOWN

    def _each(self, element: ast.expr, source: ast.comprehension) -> Value:
        results = []
        for item in self.items(source.iter):
            self.bind(source.target, item)
            if False not in [self.value(test) for test in source.ifs]:
                results.append(self.value(element))
            if not has_time(self.shell):
                break
        return results

    def _call(self, node: ast.Call) -> Value:
        name = self._dotted(node.func)
        owner = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else UNKNOWN
        given = [self.value(argument) for argument in node.args]
        named = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        self.called(name, owner, given, named)
        method = name.rpartition(".")[2]
        if name in ("sorted", "list") and given:
            return given[0]
        if isinstance(owner, _Pairs):
            return [*owner] if method == "items" else UNKNOWN
        if isinstance(owner, PathText) or owner != UNKNOWN:
            name, given = f"{'Path' if isinstance(owner, PathText) else 'str'}.{method}", [owner, *given]
        try:
            return _FUNCTIONS[_SAME.get(name, name)](self.shell, *map(text_of, given))
        except (KeyError, TypeError, ValueError):
            return UNKNOWN  # Not in the table, or not called in the way that the table knows.

    def _dotted(self, node: ast.expr) -> str:
        match node:
            case ast.Attribute(inner, name):
                return f"{self._dotted(inner)}.{name}"
            case ast.Call(ast.Name("__import__"), [ast.Constant(str() as name)]):
                return name
            case ast.Name(name):
                return self.imports.get(name, name)
        return ""


class _Pairs(list["Value"]):
    """A dictionary, as the list of its items."""


_COMPOUND = (
    ast.BinOp,
    ast.Attribute,
    ast.Subscript,
    ast.Compare,
    ast.UnaryOp,
    ast.BoolOp,
    ast.ListComp,
    ast.GeneratorExp,
)


def _compared(left: Value, operator: ast.cmpop, right: Value) -> Value:
    sides = [left, *(right if isinstance(right, list) else [right])]
    if not all(isinstance(side, str) and is_known(side) for side in sides) or isinstance(right, bool):
        return UNKNOWN
    holds = text_of(left) in right if isinstance(operator, ast.In | ast.NotIn) else left == right
    return holds == isinstance(operator, ast.Eq | ast.In)
