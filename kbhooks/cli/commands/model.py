import os

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.progress import progress
from kbhooks.core.text import counted
from kbhooks.project.project import Project, find_project
from kbhooks.recall.semantic import model


@click.group("model")
def command() -> None:
    """Set up the local model by which `find` also searches by meaning.

    \b
    Example:
      kbhooks model fetch
    """


@command.command()
def fetch() -> None:
    """Download the model (480 MB), once for all repositories, and embed this one's records.

    \b
    Example:
      kbhooks model fetch
    """
    from kbhooks.recall.semantic import encoder

    say(f"The model is in {encoder.fetch()}")
    project = find_project(os.getcwd())
    if project and model.model_folder(project):
        _embed(project)


@command.command()
def allow() -> None:
    """Allow the folder that `semantic.model` names in the config, and embed the records with it.

    \b
    Example:
      kbhooks model allow
    """
    project = current_project()
    say(f"Allowed the model in {model.allow_configured(project)}")
    _embed(project)


@command.command()
def embed() -> None:
    """Embed the records that have no vectors yet. If it is interrupted, it carries on next time.

    \b
    Example:
      kbhooks model embed
    """
    _embed(current_project())


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether `find` uses the model, and if not, why.

    \b
    Example:
      kbhooks model status
    """
    project = current_project()
    line = model.status(project)
    if as_json:
        say_json({"folder": model.model_folder(project), "status": line})
    else:
        say(line)


def _embed(project: Project) -> None:
    from kbhooks.recall.semantic.rank import embed_all

    with progress("Embedding records") as advance:
        new, total = embed_all(project, advance)
    say(f"Embedded {counted(new, 'record')}; {total - new:,} had vectors already.")
