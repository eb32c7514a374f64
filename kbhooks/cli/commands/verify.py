import sys
from functools import partial

import click

from kbhooks.cli.options import complete_id, current_project, json_option
from kbhooks.cli.output import at_terminal, complain, say, say_json
from kbhooks.cli.record_text import headline
from kbhooks.core.errors import UsageError
from kbhooks.core.text import operand
from kbhooks.recall.fields import hit_fields
from kbhooks.runtimes.agents import agent_marker


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@click.option("--yes", is_flag=True, help="Run proofs that this machine has not run, without asking.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long each proof may take.",
)
@click.option("--proof", default="", metavar="CMD", help="Give one record this proof.")
@click.option("--evidence", multiple=True, metavar="PATH:L1-L2", help="Cite these lines in place of the old.")
@click.option("--source", multiple=True, metavar="ID|URL", help="Cite these sources in place of the old.")
@json_option
def command(
    ids: tuple[str, ...],
    yes: bool,
    timeout: float,
    proof: str,
    evidence: tuple[str, ...],
    source: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run proofs again and note how they went. With no id, every record's. Exits 1 unless all pass.

    A stale record stays stale until someone has checked it and cites its evidence or sources again.

    \b
    Example:
      kbhooks verify --yes
      kbhooks verify test-database-is-locked-under-xdist --evidence tests/conftest.py:L14-L22
    """
    from kbhooks.actions.verify import Renewal, verify_all

    if (proof or evidence or source) and len(ids) != 1:
        raise UsageError("--proof, --evidence and --source go with exactly one id", "kbhooks verify --help")
    project = current_project()
    may_run = partial(consent_to_proof, yes=yes, as_json=as_json)
    results, all_passed = [], True
    for record, output, refusal in verify_all(
        project, ids, Renewal(proof, evidence, source), timeout, may_run
    ):
        hit = hit_fields(record, project)
        all_passed &= not refusal and hit["label"] != "failing"
        results.append(hit | {"error": refusal.message if refusal else ""})
        if refusal:
            complain(refusal)
        elif not as_json:
            say(headline(hit, hit.get("label_detail", "")))
            if hit["label"] == "failing" and output:
                say(output, verbatim=True)
            elif hit["label"] == "stale":
                say(f"hint: kbhooks show {operand(record.id)}    # what changed, and how to cite it again")
    if as_json:
        say_json({"records": results})
    elif not results:
        say("no record has a proof")
    sys.exit(0 if all_passed else 1)


def consent_to_proof(record_id: str, proof: str, is_known: bool, *, yes: bool, as_json: bool) -> bool:
    # Line breaks and escapes could hide part of the command from the one who is asked.
    shown = proof if proof.isprintable() else repr(proof)
    asks_human = not (is_known or yes) and at_terminal() and not agent_marker()
    say(f"{record_id}: $ {shown}", stderr=as_json, masked=not asks_human, verbatim=True)
    if is_known or yes:
        return True
    return at_terminal() and click.confirm("This machine has not run it before. Run it?", err=True)
