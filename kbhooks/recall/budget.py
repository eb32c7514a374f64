"""Keeping text within a number of tokens, without a tokenizer."""

from __future__ import annotations

# Each byte as its class: a lower-case letter, a capital, a digit, a space, another sign, or not ASCII.
_CLASSES = (
    b"." * 32
    + b" "
    + b"." * 15
    + b"0" * 10
    + b"." * 7
    + b"A" * 26
    + b"." * 6
    + b"a" * 26
    + b"." * 5
    + b"u" * 128
)
_COSTS = ((b"a", 0.27), (b"A", 0.7), (b"0", 0.8), (b".", 0.8), (b"u", 0.6))
_SHORTEST_CUT = 20


def tokens(text: str) -> int:
    """An estimate for the text and a line end, meant not to be below what a model's tokenizer counts."""
    shape = text.encode("utf-8", "replace").translate(_CLASSES)
    return int(sum([shape.count(pattern) * cost for pattern, cost in _COSTS])) + 2


def fit(text: str, budget: int) -> str:
    """The text, cut with an ellipsis if it would take more tokens than this; "" if too little would be left."""
    cut, end = text, len(text)
    while (cost := tokens(cut)) > budget:
        end = min(end - 1, end * budget // cost)
        if end < _SHORTEST_CUT:
            return ""
        space = text.rfind(" ", end - 10, end)
        cut = text[: space if space > 0 else end] + "..."
    return cut


def share_out(texts: list[str], shares: list[int], budget: int) -> list[str]:
    """Each text cut to its share of the budget. One that needs less leaves the rest to the others."""
    fitted, costs, total = list(texts), [tokens(text) for text in texts], sum(shares)
    for at in sorted(range(len(texts)), key=lambda at: costs[at] / shares[at]):
        room = budget * shares[at] // total
        if costs[at] > room:
            fitted[at] = fit(texts[at], room)
        budget -= min(costs[at], room) if fitted[at] else 0
        total -= shares[at]
    return fitted
