"""YAML from other people: every scalar stays text, and depth and aliases are bounded.

Text keeps `off` from becoming False, `1.10` from becoming 1.1, and a bad date from raising.
"""

from __future__ import annotations

from typing import Any

import yaml

from kbhooks.core import limits

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class YamlError(ValueError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line


def load(text: str, *, as_pairs: bool = False) -> Any:
    """The document as dicts, lists and strings; "" for an empty value or document. Raises YamlError.

    `as_pairs` gives the outermost mapping as a tuple of pairs, in which a repeated key replaces no other.
    """
    try:
        return _build(text, as_pairs)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        raise YamlError(_unseen_cause(text, line) or error.problem or "invalid YAML", line + 1) from None
    except (yaml.YAMLError, UnicodeError):
        raise YamlError("it holds a character that YAML forbids", 1) from None


def _unseen_cause(text: str, line: int) -> str:
    """PyYAML's words for these do not name the character, and an editor does not show it."""
    # A key without its space is noticed only on the line after it.
    near = text.split("\n")[max(line - 1, 0) : line + 1]
    if near and near[-1].lstrip(" ").startswith("\t"):
        return "it is indented with a tab, and YAML takes only spaces"
    if any(":\xa0" in one or one.lstrip(" ").startswith("\xa0") for one in near):
        return "a no-break space stands where YAML needs a plain one, here or on the line before"
    return ""


def _build(text: str, as_pairs: bool) -> Any:
    # Built from parser events, since PyYAML's composer recurses in C without a bound.
    open_nodes: list[tuple[list[Any], str | None, int]] = [([], None, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    size = 0
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append(([], event.anchor, size))
            size += 1
            if len(open_nodes) > limits.YAML_DEPTH + 1:
                raise YamlError(f"it nests deeper than {limits.YAML_DEPTH} levels", line)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            items, anchor, size_before = open_nodes.pop()
            value: Any = _mapping(items, line) if isinstance(event, yaml.MappingEndEvent) else items
            if as_pairs and len(open_nodes) == 1 and isinstance(value, dict):
                value = tuple(zip(items[::2], items[1::2], strict=True))
            anchors[anchor] = value, size - size_before
        elif isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
            # A long text weighs more, or aliases to it could still fill the memory.
            anchors[event.anchor] = value, 1 + len(value) // 64
            size += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise YamlError(f"the alias *{event.anchor} names nothing; quote it if it is text", line)
            value, weight = anchors[event.anchor]
            size += weight
        else:
            continue
        if size > limits.YAML_NODES:
            raise YamlError(f"it holds more than {limits.YAML_NODES:,} values, aliases expanded", line)
        open_nodes[-1][0].append(value)
    documents = [document for document in open_nodes[0][0] if document != ""]
    if len(documents) > 1:
        raise YamlError("it holds more than one YAML document", 1)
    return documents[0] if documents else ""


def _mapping(items: list[Any], line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise YamlError("a key is not plain text", line)
        if key == "<<" and isinstance(value, dict):
            mapping = value | mapping
        else:
            mapping[key] = value
    return mapping
