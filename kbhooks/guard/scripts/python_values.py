"""Working out the strings and paths in a Python script from its text, without running any of it."""

from __future__ import annotations

import ast

from kbhooks.guard.scripts.python_library import (
    ATTRIBUTES,
    PathText,
    Value,
    formatted,
    joined,
    result_of,
    text_of,
)
from kbhooks.guard.shell.reading import SOME_NAME, UNKNOWN, is_known
from kbhooks.guard.shell.state import Shell


class Values:
    def __init__(self, shell: Shell, arguments: list[str]) -> None:
        self.shell = shell
        self.names: dict[str, Value] = {}
        self.imports = {"Path": "pathlib.Path"}
        self._arguments = arguments

    def called(self, name: str, owner: Value, given: list[Value], named: dict[str, Value]) -> Value | None:
        """Told of each call, by dotted name. Gives the result if the script itself defines the function."""
        raise NotImplementedError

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
                return _combined(text_of(self.value(left)), operator, self.value(right))
            case ast.Attribute(inner, name):
                owner = self.value(inner)
                if isinstance(owner, PathText) and name in ATTRIBUTES:
                    return ATTRIBUTES[name](owner)
                if name in ("O_CREAT", "O_WRONLY", "O_RDWR"):
                    return "w"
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
            return result_of(self.shell, "os.getenv", [self.value(key)])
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
            if not self.shell.run.has_time():
                break
        return results

    def _call(self, node: ast.Call) -> Value:
        name = self._dotted(node.func)
        owner = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else UNKNOWN
        given = [self.value(argument) for argument in node.args]
        named = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        if (returned := self.called(name, owner, given, named)) is not None:
            return returned
        method = name.rpartition(".")[2]
        if name in ("sorted", "list") and given:
            return given[0]
        if name == "enumerate" and given and isinstance(given[0], list):
            return [[SOME_NAME, item] for item in given[0]]
        if isinstance(owner, _Pairs):
            return [*owner] if method == "items" else UNKNOWN
        if isinstance(owner, PathText) or owner != UNKNOWN:
            name, given = f"{'Path' if isinstance(owner, PathText) else 'str'}.{method}", [owner, *given]
        return result_of(self.shell, name, given)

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


def _combined(left: str, operator: ast.operator, right: Value) -> Value:
    if isinstance(operator, ast.Div):
        return PathText(joined(left, text_of(right)))
    if isinstance(operator, ast.BitOr) and "w" in (left, right):
        return "w"  # Flags for os.open, one of which writes.
    if isinstance(operator, ast.Mod):
        values = right if isinstance(right, list) else [right]
        return formatted(left.replace("%s", "{}").replace("%d", "{}"), *map(text_of, values))
    return left + text_of(right) if isinstance(operator, ast.Add) else UNKNOWN


def _compared(left: Value, operator: ast.cmpop, right: Value) -> Value:
    sides = [left, *(right if isinstance(right, list) else [right])]
    if not all(isinstance(side, str) and is_known(side) for side in sides) or isinstance(right, bool):
        return UNKNOWN
    holds = text_of(left) in right if isinstance(operator, ast.In | ast.NotIn) else left == right
    return holds == isinstance(operator, ast.Eq | ast.In)
