"""Keeping text within a number of tokens, without a tokenizer."""

from __future__ import annotations

# Each byte as its class. `x` is a letter that is rare in English, and so a sign of words that split into
# many tokens. `r`, `2`, `3` and `4` start a Cyrillic character, or another of that many bytes.
_CLASSES = (
    b"." * 32
    + b" ............-..0000000000......."
    + b"A" * 26
    + b"......aaaaaaaaaxxaaaaaxaaaaxxxax....."
    + b"_" * 64
    + b"2222222222222222rr22222222222222"
    + b"3" * 16
    + b"4" * 16
)
# What each class costs, and each meeting of two at which a tokenizer must cut.
_LETTER_COSTS = {b"a": 0.23, b"x": 1.55, b"A": 0.85, b"r": 0.7, b"2": 1.6, b"3": 2.3, b"4": 3.2}
_SIGN_COSTS = {b"0": 0.75, b".": 0.8, b"-": 0.5, b" ": 0.1}
_CUT_COSTS = {b"a0": 0.7, b"0a": 0.7, b" 0": 1.0, b" a ": 1.0, b"aA": 0.6, b"   ": 2.7}
_COSTS = _LETTER_COSTS | _SIGN_COSTS | _CUT_COSTS
_SHORTEST_CUT = 16


def tokens(text: str) -> int:
    """An estimate for the text and a line end, meant not to be below what a model's tokenizer counts."""
    shape = text.encode("utf-8", "replace").translate(_CLASSES)
    return int(sum([shape.count(pattern) * cost for pattern, cost in _COSTS.items()])) + 2


def fit(text: str, budget: int) -> str:
    """The text, cut with an ellipsis if it would take more tokens than this; "" if too little is left."""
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
