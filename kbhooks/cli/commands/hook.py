from __future__ import annotations

import sys

import click


@click.command()
@click.argument("runtime")
@click.argument("event")
def command(runtime: str, event: str) -> None:
    """Answer a runtime's hook payload, given on standard input. Always exits 0.

    RUNTIME is claude-code, codex, antigravity, gemini-cli, cursor, copilot or opencode.
    EVENT is session, prompt, write, after or stop.

    \b
    Example:
      kbhooks hook claude-code prompt < payload.json
    """
    from kbhooks.hooks.entry import respond

    click.echo(respond(runtime, event, sys.stdin.buffer.read()), nl=False)
