"""Each rule against its passing and its failing store in fixtures/rules/."""

import shutil

import pytest
import yaml

from kbhooks.lint.table import HOOK_RULES, LINT_RULES
from tests.agent import Agent
from tests.repo import FIXTURES

RULES = FIXTURES / "rules"


def lint_fixture(repo, rule, side):
    if rule.id == "planted-drift":
        repo.kb("install", "--yes", "--runtime", "claude-code")
    shutil.copytree(RULES / rule.id / side, repo.path, dirs_exist_ok=True)
    return repo.kb("lint", "--json", code=None)


def test_every_listed_rule_has_a_passing_and_a_failing_fixture(repo):
    listed = [rule["id"] for rule in repo.kb("rules", "--json").json["rules"]]
    present = {path.relative_to(RULES).parts[:2] for path in RULES.rglob("*") if path.is_file()}
    assert len(listed) == len(set(listed))
    assert present == {(rule, side) for rule in listed for side in ("pass", "fail")}


@pytest.mark.parametrize("rule", LINT_RULES, ids=lambda rule: rule.id)
def test_the_passing_store_breaks_no_rule(repo, rule):
    ran = lint_fixture(repo, rule, "pass")
    assert (ran.code, ran.json["findings"]) == (0, [])


@pytest.mark.parametrize("rule", LINT_RULES, ids=lambda rule: rule.id)
def test_the_failing_store_breaks_its_rule_and_no_other(repo, rule):
    ran = lint_fixture(repo, rule, "fail")
    assert {finding["rule"] for finding in ran.json["findings"]} == {rule.id}
    assert all((repo / finding["path"]).is_file() for finding in ran.json["findings"])
    assert ran.code == (0 if rule.severity == "notice" else 1)


@pytest.mark.parametrize("side", ["pass", "fail"])
@pytest.mark.parametrize("rule", HOOK_RULES, ids=lambda rule: rule.id)
def test_a_hook_stops_only_the_session_that_breaks_its_rule(repo, rule, side):
    repo.worktree("task")
    agent = Agent(repo)
    for action, *arguments in yaml.safe_load((RULES / rule.id / side / "session.yaml").read_text()):
        reply = getattr(agent, action)(*arguments)
    assert (reply.action in ("refuse", "hold")) == (side == "fail")
