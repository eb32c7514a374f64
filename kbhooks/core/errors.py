"""The one exception that is meant for a person or an agent to read."""


class KbError(Exception):
    """A refusal: what happened, and what to type next. The CLI prints both and exits 1."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def lines(self) -> str:
        return f"error: {self.message}" + (f"\nhint: {self.hint}" if self.hint else "")


class UsageError(KbError):
    """The command was typed wrongly. The CLI exits 2."""
