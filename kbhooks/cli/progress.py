"""A progress bar for long work, shown only at a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Work that ends sooner than this shows nothing, and does not pay for importing rich.
_PATIENCE_SECONDS = 0.3


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to call with (done, total) as the work goes on."""
    started = time.monotonic()
    updates: list[Callable[[int, int], None]] = []

    def advance(done: int, total: int) -> None:
        if not updates and time.monotonic() - started > _PATIENCE_SECONDS and sys.stderr.isatty():
            updates.append(_start_bar(description, stack))
        for update in updates:
            update(done, total)

    with ExitStack() as stack:
        yield advance


def _start_bar(description: str, stack: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
    task = bar.add_task(description)
    return lambda done, total: bar.update(task, completed=done, total=total)
