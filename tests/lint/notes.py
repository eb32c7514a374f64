"""Records written by hand, and lint's findings in short."""


def note(title="Rebuild the index", extra="", body="", summary=None, kind="solution"):
    """A valid solution. With no `extra` keys, its body starts on line 7."""
    front = f"format: 1\nkind: {kind}\ntitle: {title}\nsummary: {summary or title + '.'}\n{extra}"
    return f"---\n{front}---\n{body}\n\n**How to apply:** Do it this way.\n"


def findings(repo, *arguments):
    found = repo.kb("lint", "--json", *arguments, code=None).json["findings"]
    return [(one["rule"], one["severity"], one["path"], one["line"]) for one in found]


def rules(repo, *arguments):
    return [rule for rule, *_ in findings(repo, *arguments)]
