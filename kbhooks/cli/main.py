"""The click group. It loads only the command that was typed, and turns errors into messages."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from kbhooks import __version__
from kbhooks.cli import commands
from kbhooks.cli.confirmed import before_command
from kbhooks.cli.exchanging import WRITERS, exchanging
from kbhooks.cli.options import ARGUMENTS
from kbhooks.cli.output import complain, use_utf8
from kbhooks.core.errors import KbError, UsageError, explained
from kbhooks.core.suggestion import closest

_GROUPS = {
    "For agents: look up": "find show list stale log history",
    "For agents: write back": "add correct reuse skip ingest",
    "For agents: work in worktrees": "start land status thread resume drop sync here",
    "For people: set up": "install doctor demo allow model uninstall",
    "For people: maintain": "review verify confirm retire forget lint index commit",
    "For people: inspect": "why rules stats report replay suggest",
    "Called by other programs": "hook pre-commit mcp",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
            command: click.Command = module.command
            # Left to itself, click cuts each sentence off at the terminal's width.
            command.short_help = command.get_short_help_str(limit=sys.maxsize)
            return exchanging(cmd_name, command) if cmd_name in WRITERS else command
        if ctx.resilient_parsing:
            return None
        raise UsageError(
            f"there is no command {cmd_name}", f"kbhooks {closest(cmd_name, names, 60) or '--help'}"
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        with formatter.section("Commands"):
            for heading, names in _GROUPS.items():
                found = ((name, self.get_command(ctx, name)) for name in names.split())
                with formatter.section(heading):
                    formatter.write_dl(
                        [(name.ljust(width), one.short_help or "") for name, one in found if one]
                    )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def main(self, *args: Any, **settings: Any) -> Any:
        use_utf8()
        settings["standalone_mode"] = False
        # On Windows, click would expand `*`, `~` and variables even in a quoted proof or pattern.
        settings["windows_expand_args"] = False
        try:
            sys.exit(super().main(*args, **settings) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(2)
        except click.UsageError as error:
            usage = f"{error.ctx.command_path if error.ctx else 'kbhooks'} --help"
            problem: KbError = UsageError(error.format_message(), usage)
        except click.ClickException as error:
            problem = KbError(error.format_message())
        except click.Abort:
            problem = KbError("interrupted")
        except KbError as error:
            problem = error
        except OSError as error:
            problem = explained(error)
        from kbhooks.project.claude_code import with_way_out

        complain(with_way_out(problem, "".join(sys.argv[1:2])))
        sys.exit(2 if isinstance(problem, UsageError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="kbhooks", message="%(prog)s %(version)s")
def cli() -> None:
    """A Markdown memory for coding agents, enforced through their own hooks.

    \b
    Example:
      kbhooks install
    """
    before_command(click.get_current_context().meta[ARGUMENTS])
