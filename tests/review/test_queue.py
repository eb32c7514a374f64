"""What `review` lists, as a script or an agent sees it."""

import re
import shlex
import shutil

import pytest

from kbhooks.project.logs import log_usage
from kbhooks.review.queue import OFTEN_SHOWN
from tests.agent import Agent
from tests.install.planted import install
from tests.repo import APP, Repo
from tests.review.steps import (
    CITED,
    add_old,
    add_twins,
    change_the_code,
    commit_on,
    days_ago,
    label,
    path_of,
    queued,
    rewrite,
    vouch,
)
from tests.worktrees.steps import bare_remote, clone, head, status

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def listed(repo):
    return {one["id"]: one for one in repo.kb("review", "--json").json["records"]}


def shown_often(repo, record_id, times=OFTEN_SHOWN):
    for _ in range(times):
        log_usage(repo.project, "recall", ids=[record_id])


def test_an_empty_queue_is_one_line(repo):
    add_old(repo, "Quiet and old")
    assert repo.kb("review").out == "nothing to review\n"
    assert repo.kb("review", "--json").json == {"records": []}


def test_the_order_with_each_record_once_and_nothing_changed(repo):
    shown_often(repo, add_old(repo, "Ignored advice"))
    twins = add_twins(repo)
    add_old(repo, "Broken promise", "--proof", "test -f README.md")
    (repo / "README.md").unlink()
    repo.kb("verify", "broken-promise", code=1)
    commit_on(repo, days_ago(90))
    shown_often(repo, add_old(repo, "Old greeting", *CITED))
    vouch(repo, add_old(repo, "Teal logo"))
    vouch(repo, repo.add("Trusted already"))
    repo.add("Fresh idea", *CITED)
    rewrite(repo, "teal-logo", "Do it this way.", "Do it another way.")
    change_the_code(repo)
    before = head(repo), status(repo)
    assert queued(repo) == [
        ("teal-logo", "overruled", "changed"),
        ("fresh-idea", "new", "stale"),
        ("old-greeting", "stale", "unused"),
        ("broken-promise", "failing"),
        *((one, "duplicate") for one in sorted(twins)),
        ("ignored-advice", "unused"),
    ]
    assert re.findall(r"(?m)^(\S+) \[\w+\] ", repo.spawn("review").out) == [one[0] for one in queued(repo)]
    assert (head(repo), status(repo)) == before


def test_a_record_that_is_used_or_seldom_shown_is_not_queued(repo):
    shown_often(repo, add_old(repo, "Seldom shown"), OFTEN_SHOWN - 1)
    shown_often(repo, add_old(repo, "Often helpful"))
    repo.kb("reuse", "often-helpful")
    assert queued(repo) == []


def test_an_item_has_the_usual_fields_its_author_its_dates_and_its_lines(repo):
    record = add_old(repo, "Old greeting", *CITED)
    text = re.sub(r"(?m)^written_by:.*\n", "", repo.read(path_of(record)))
    author = "written_by: {runtime: codex, branch: hi, goal: Greet}\nkind:"
    repo.write(path_of(record), text.replace("kind:", author, 1))
    item = listed(repo)[record]
    assert repo.kb("list", "--json").json["records"][0].items() <= item.items()
    assert item["author"] == {"runtime": "codex", "branch": "hi", "goal": "Greet", "committer": "Test"}
    assert (item["created"], item["changed"], item["uncommitted"]) == (days_ago(100), days_ago(0), True)
    assert item["evidence"][0]["lines"] == APP.splitlines()[2:5]
    change_the_code(repo)
    assert "+     message = f'howdy {name}'" in listed(repo)[record]["evidence"][0]["diff"]
    assert 'written: by codex on the branch hi for "Greet"' in repo.kb("review").out


def test_since_moves_only_what_counts_as_new(repo):
    add_old(repo, "Old greeting", *CITED)
    add_old(repo, "Earlier find", days=30)
    change_the_code(repo)
    assert queued(repo) == [("old-greeting", "stale")]
    assert queued(repo, "--since", "5w") == [("earlier-find", "new"), ("old-greeting", "stale")]


def test_a_file_that_nobody_committed_is_queued_whatever_date_it_gives(repo):
    record = repo.add("Backdated")
    rewrite(repo, record, days_ago(0), "2020-01-01")
    assert queued(repo) == [(record, "changed")]


def test_a_worktrees_new_and_edited_records_are_judged_there(repo):
    add_old(repo, "Teal logo")
    tree = repo.worktree("work")
    tree.write("src/app.py", APP.replace("hello", "howdy"))
    tree.add("Fresh idea", *CITED)
    rewrite(tree, "teal-logo", "Do it this way.", "Do it another way.")
    for reader in (repo, tree):
        assert sorted(queued(reader)) == [("fresh-idea", "new"), ("teal-logo", "changed")]
        assert {one["unlanded"] for one in listed(reader).values()} == {"work"}


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("retire other-record teal-logo --reason old", "retired"),
        ("correct teal-logo --apply Repaint.", "edited"),
        ("add solution Orange --summary Orange. --apply Paint. --supersedes teal-logo", "superseded"),
        (f"rm {path_of('teal-logo')}", "deleted or moved"),
    ],
)
def test_what_an_agent_did_to_a_confirmed_record_comes_first(repo, command, how):
    repo.configure("guard: off\nwrite-back: off\n")
    add_old(repo, "Other record")
    vouch(repo, add_old(repo, "Teal logo"))
    repo.add("Fresh idea")
    agent, is_ours = Agent(repo), not command.startswith("rm")
    assert agent.shell("kbhooks " * is_ours + command).action == "ask"
    if is_ours:
        agent.kb(*shlex.split(command))
    else:
        (repo / path_of("teal-logo")).unlink()
    for _ in ("before the stop", "after it"):
        first = next(iter(listed(repo).values()))
        assert (first["id"], first["retired"]) == ("teal-logo", how != "edited")
        assert first["reasons"][0]["detail"].startswith(f"{how} by an agent after")
        assert first["confirmed_diff"]
        agent.stop()
    if how in ("retired", "superseded"):
        shutil.rmtree(repo / ".kbhooks/local/confirmed-told")
        assert queued(repo)[0] == ("teal-logo", "overruled")


@pytest.mark.parametrize("env", [{"CLAUDECODE": "1"}, {"AI_AGENT": "1"}, {}])
@pytest.mark.parametrize(
    "command",
    [
        "retire teal-logo --reason old",
        "add solution Red --summary R. --apply Go --supersedes teal-logo",
    ],
)
def test_a_clone_sees_what_an_agent_retired_but_not_what_a_human_did(repo, tmp_path_factory, command, env):
    vouch(repo, add_old(repo, "Teal logo"))
    repo.kb(*command.split(), env=env)
    repo.commit()
    repo.git("clone", "-q", ".", clone := tmp_path_factory.mktemp("clone"))
    assert (("teal-logo", "overruled") in queued(Repo(clone))) == bool(env)
    assert queued(Repo(clone), "--since", days_ago(-1)) == []


def test_another_machine_sees_the_broken_seal_and_the_difference(repo):
    vouch(repo, add_old(repo, "Teal logo"))
    commit_on(repo, days_ago(50))
    Agent(repo).kb("correct", "teal-logo", "--apply", "Repaint.")
    repo.commit()
    item = listed(clone(bare_remote(repo), "other"))["teal-logo"]
    assert item["reasons"][0] == {"name": "overruled", "detail": "edited after Test confirmed it"}
    assert {"- **How to apply:** Do it this way.", "+ **How to apply:** Repaint."} <= {
        *item["confirmed_diff"]
    }


def test_secrets_are_masked(repo):
    repo.write("src/keys.py", f"token = '{TOKEN}'\n")
    vouch(repo, repo.add("Teal logo", "--evidence", "src/keys.py:L1-L1"))
    repo.commit()
    rewrite(repo, "teal-logo", "Teal logo", f"Use {TOKEN}")
    for printed in (repo.kb("review").out, repo.kb("review", "--json").out):
        assert "[masked]" in printed and TOKEN not in printed


@pytest.mark.parametrize("workflow", ["parallel", "solo", "pull-request"])
def test_the_skills_commands_mend_the_stale_and_the_duplicated(plain_repo, workflow):
    repo = plain_repo
    install(repo, "--workflow", workflow, runtimes=["claude-code"])
    stale, (kept, twin) = add_old(repo, "Old greeting", *CITED), add_twins(repo)
    change_the_code(repo)
    bare_remote(repo)
    skill = repo.read(".claude/skills/kbhooks-review/SKILL.md")
    agent = Agent(repo)
    for command, record in [
        ("review --json", ""),
        ("correct ID --wrong 'OLD' --right 'NEW'", stale),
        ("verify ID --evidence PATH:L1-L2", stale),
        ("correct KEPT --apply 'MERGED TEXT'", ""),
        ("retire ID --reason 'duplicate' --by KEPT", twin),
        ("commit", ""),
    ]:
        assert f"`kbhooks {command}`" in skill
        for blank, text in {"ID": record, "KEPT": kept, "PATH:L1-L2": CITED[1], "OLD": "this way"}.items():
            command = command.replace(blank, text)
        assert agent.shell(f"kbhooks {command}").action not in ("refuse", "ask")
        done = agent.kb(*shlex.split(command))
    assert "committed 3 files" in done.out
    assert label(repo, stale) == "unverified"
    assert {reason for _, *reasons in queued(repo) for reason in reasons} == {"changed"}
