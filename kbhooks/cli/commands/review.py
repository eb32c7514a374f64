import sys

import click

from kbhooks.cli.options import current_project, json_option, since_option
from kbhooks.cli.output import at_terminal, complain, say, say_json
from kbhooks.cli.record_text import warn_skipped
from kbhooks.runtimes.agents import agent_marker


@click.command()
@since_option("Queue what was made or changed", "7d")
@json_option
def command(since: str, as_json: bool) -> None:
    """Go through the records that need a human's look, with one key for each.

    First come confirmed records that an agent changed, then the new, changed, stale, failing, duplicated
    and unused. It resumes where it stopped, and ends with one commit. Without a terminal, under an agent
    or with --json, it only lists the queue.

    \b
    Example:
      kbhooks review --since 2w
    """
    from kbhooks.cli.review_screen import go_through, say_listed
    from kbhooks.review.commit import commit_decided
    from kbhooks.review.fields import item_fields
    from kbhooks.review.queue import Queue

    queue = Queue(current_project(), since, warn_skipped)
    if as_json:
        say_json({"records": [item_fields(queue, item) for item in queue.items]})
        return
    if not queue.items:
        say("nothing to review")
    if agent_marker() or not at_terminal():
        for item in queue.items:
            say_listed(item_fields(queue, item))
        return
    go_through(queue)
    failures = list(commit_decided(queue.project, say))
    for failure in failures:
        complain(failure)
    sys.exit(1 if failures else 0)
