import importlib.util

import click

from kbhooks.core.errors import KbError


@click.command()
def command() -> None:
    """Serve find, show, add, correct, reuse and skip over MCP, on standard input and output.

    \b
    Example:
      kbhooks install --mcp    # registers `kbhooks mcp` with each runtime
    """
    if importlib.util.find_spec("mcp") is None:
        raise KbError("the MCP server needs the mcp extra", 'in a clone of kbhooks: pip install ".[mcp]"')
    from kbhooks.mcp.server import server

    server.run()
