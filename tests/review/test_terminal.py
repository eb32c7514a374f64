"""`review` at a real terminal, held against plain Git."""

import json
import signal

import pytest

from tests.agent import Agent
from tests.install.planted import install
from tests.repo import APP, Repo
from tests.review.steps import (
    CITED,
    Human,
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
from tests.review.test_queue import TOKEN
from tests.worktrees.steps import bare_remote, configure, head, script


def editor(home, expression):
    script(home / "editor", f'sed "{expression}" "$1" > "$1.new" && mv "$1.new" "$1"')
    return str(home / "editor")


def commits_since(repo, start, branch="HEAD"):
    """The files of each."""
    commits = repo.git("rev-list", f"{start}..{branch}").split()
    return [repo.git("show", "--name-only", "--format=", one).split() for one in commits]


def test_every_key_and_one_commit_of_nothing_else(plain_repo, home):
    repo = plain_repo
    install(repo, runtimes=["claude-code"])
    assert (repo / ".git/hooks/pre-commit").exists()
    kept, twin = add_twins(repo)
    add_old(repo, "Old greeting", *CITED)
    vouch(repo, add_old(repo, "Teal logo"))
    commit_on(repo, days_ago(50))
    confirmed_text = repo.read(path_of("teal-logo"))
    Agent(repo).kb("correct", "teal-logo", "--apply", "Repaint.")
    repo.commit()
    change_the_code(repo)
    repo.add("Alpha idea", "--evidence", "README.md:L1-L1")
    repo.add("Beta guess")
    repo.add("Gamma hunch")
    repo.write("staged.txt", "staged\n")
    repo.git("add", "staged.txt")
    repo.write("AGENTS.md", repo.read("AGENTS.md") + "Mine.\n")
    start = head(repo)

    human = Human(repo, EDITOR=editor(home, "s/this way/my way/"))
    assert "1 of 7" in human.screen and "+ **How to apply:** Repaint." in human.screen
    assert human.keys == "cerupq"
    assert "# App" in human.press("u") and human.keys == "cerpq"
    assert "alpha-idea" not in human.press("x")
    assert "beta-guess" in human.press("c")
    assert "Do it my way." in human.press("e")
    assert "gamma-hunch" in human.press("c")
    assert "+     message = f'howdy {name}'" in human.press("p") and human.keys == "earpq"
    assert "src/app.py:L3-L5 unchanged" in human.press("a")
    assert f"it says the same as {kept}" in human.press("c")
    human.press("r", "\n")
    assert human.keys == "cerpq"
    assert "committed 5 files" in human.press("r", "Said twice\n", "y\n") and human.code == 0

    decided = ["alpha-idea", "beta-guess", twin, "old-greeting", "teal-logo"]
    assert commits_since(repo, start) == [list(map(path_of, decided))]
    left = [" M AGENTS.md", "A  staged.txt", f"?? {path_of('gamma-hunch')}"]
    assert repo.git("status", "--porcelain").split("\n") == left
    assert repo.read(path_of("teal-logo")) == confirmed_text
    assert {label(repo, one) for one in decided if one != twin} == {"confirmed"}
    assert f"reason: Said twice, by: {kept}" in repo.git("show", f"HEAD:{path_of(twin)}")
    assert Human(repo).screen == "nothing to review\r\n"


@pytest.mark.parametrize("stop", ["q", "\x03", "\x04", signal.SIGKILL, signal.SIGHUP])
def test_it_resumes_where_it_stopped(repo, stop):
    ids = [repo.add(title) for title in ("Alpha idea", "Beta guess", "Gamma hunch")]
    start, human = head(repo), Human(repo)
    human.press("c", "p")
    if is_killed := not isinstance(stop, str):
        human.child.kill(stop)
        human.child.wait()
    else:
        assert "1 record left" in human.press(stop) and human.code == 0
    assert commits_since(repo, start) == ([] if is_killed else [[path_of(ids[0])]])
    human = Human(repo)
    assert "1 of 1" in human.screen and ids[2] in human.screen
    human.press("c")
    first, last = path_of(ids[0]), path_of(ids[2])
    assert commits_since(repo, start) == ([[first, last]] if is_killed else [[last], [first]])


def test_what_changed_after_a_killed_review_is_not_committed_in_its_name(repo):
    repo.add("Alpha idea")
    repo.add("Beta guess")
    start, human = head(repo), Human(repo)
    human.press("c")
    human.child.kill(signal.SIGKILL)
    rewrite(repo, "alpha-idea", "this way", "that way")
    assert "has changed since you decided" in Human(repo).press("q")
    assert head(repo) == start


def test_the_passed_come_back_when_they_change_or_are_still_stale_a_week_later(repo):
    add_old(repo, "Old greeting", *CITED)
    add_twins(repo)
    change_the_code(repo)
    repo.add("Alpha idea")
    repo.add("Beta guess")
    assert "committed" not in Human(repo).press(*"pppp")
    repo.commit()
    assert queued(repo) == []
    rewrite(repo, "beta-guess", "this way", "that way")
    passed = json.loads(repo.read(".kbhooks/local/review/passed.json"))
    repo.write(".kbhooks/local/review/passed.json", json.dumps(dict.fromkeys(passed, days_ago(7))))
    assert queued(repo) == [("beta-guess", "new"), ("old-greeting", "stale")]


def test_nothing_is_confirmed_unseen(repo):
    record = repo.add("Alpha idea")
    human = Human(repo)
    rewrite(repo, record, "this way", "that way")
    assert "changed since it was shown" in human.press("c") and "that way" in human.screen
    assert label(repo, record) == "unverified"
    human.press("c")
    assert label(repo, record) == "confirmed"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (f"s/this way/with {TOKEN}/", "looks like a secret"),
        ("s/^title: /title: [/", "not valid YAML"),
        ("/^summary:/d", "summary"),
    ],
)
def test_a_faulty_edit_is_neither_lost_nor_saved(repo, home, fault, cause):
    record = repo.add("Alpha idea")
    before, start = repo.read(path_of(record)), repo.commit()
    human = Human(repo, VISUAL=editor(home, f"s/Do it/Make it/; {fault}"), EDITOR="false")
    assert cause in human.press("e").partition("the edit was not saved")[2]
    draft = human.screen.partition("your text is in ")[2].splitlines()[0]
    human.press("q")
    assert (repo.read(path_of(record)), head(repo)) == (before, start)
    assert "Make it" in repo.read(draft)
    repo.write(draft, before.replace("Do it", "Make it"))
    Human(repo, EDITOR="true").press("e", "q")
    assert "Make it" in repo.git("show", f"HEAD:{path_of(record)}")


def test_forget_deletes_the_draft(repo, home):
    record = repo.add("Alpha idea")
    human = Human(repo, EDITOR=editor(home, f"s/this way/with {TOKEN}/"))
    draft = repo / human.press("e").partition("your text is in ")[2].splitlines()[0]
    human.press("q")
    assert draft.exists()
    repo.kb("forget", record)
    assert not draft.exists()


def test_a_record_that_names_a_deleted_file_can_be_confirmed(repo):
    record = add_old(repo, "Greeting", apply="See src/app.py.")
    repo.git("rm", "-q", "src/app.py")
    commit_on(repo, days_ago(3))
    human = Human(repo)
    assert "stale: " in human.screen and human.keys == "cerpq"
    human.press("c")
    assert label(repo, record) == "confirmed"


def test_a_record_that_would_stop_the_commit_cannot_be_confirmed(repo):
    record = repo.add("Log in")
    repo.write(path_of(record), repo.read(path_of(record)) + "Use ghp_" + "aB3dE5gH7jK9" * 3 + "\n")
    human = Human(repo, EDITOR="sed -i /ghp_/d")
    assert human.keys == "erpq"
    assert "mend before confirming: secret: " in human.screen
    assert "committed 1 file" in human.press("e", "c")


def test_a_restored_record_that_is_stale_is_still_to_be_judged(repo):
    record = vouch(repo, add_old(repo, "Greet", *CITED))
    repo.commit()
    repo.kb("retire", record, "--reason", "It is gone", env={"CLAUDECODE": "1"})
    change_the_code(repo)
    human = Human(repo)
    assert f"restored {record}" in human.press("u")
    assert human.keys == "earpq"
    human.press("q")
    assert queued(repo) == [(record, "stale")]


def test_a_missing_editor_is_named(repo):
    repo.add("Alpha idea")
    human = Human(repo, EDITOR="no-such-editor")
    assert "set VISUAL or EDITOR" in human.press("e") and human.keys == "cerpq"
    assert not list((repo / ".kbhooks/local/review").glob("*.md"))


def test_a_proof_runs_only_with_consent(repo):
    proof = "proof: {command: touch ran && test -f ran, exit: 1, date: 2026-01-01}\nkind:"
    rewrite(repo, record := repo.add("Alpha idea", *CITED), "kind:", proof)
    change_the_code(repo)
    human = Human(repo)
    assert human.keys == "eavrpq"
    for key in "av":
        assert "$ touch ran" in human.press(key)
        human.press("n\n")
    assert not (repo / "ran").exists()
    assert "the proof passes" in human.press("a", "y\n")
    human.press("q")
    assert label(repo, record) == "verified" and repo.git("status", "--porcelain") == "?? ran"


def test_lines_that_cannot_be_followed_are_asked_for(repo):
    record = add_old(repo, "Old greeting", *CITED)
    (repo / "src/app.py").unlink()
    human = Human(repo)
    assert "does not exist" in human.press("a", "nowhere.py:L1-L2\n")
    human.press("a", "README.md:L1-L1\n", "c")
    assert label(repo, record) == "confirmed"


def test_a_record_cannot_drive_the_terminal(repo):
    repo.write("src/app.py", APP.replace("hello", "\x1b[2Jhello"))
    rewrite(repo, record := repo.add("Alpha idea", *CITED), "this way", "\x1b]0;title\x07 \x9b2J")
    rewrite(repo, record, "kind:", 'written_by: {runtime: "\\e[31mcodex", goal: "\\e[2J\\nnew: x"}\nkind:')
    screen = Human(repo).screen
    assert "title" in screen and "hello" in screen
    assert not {"\x1b", "\x07", "\x9b"} & set(screen)


def test_under_an_agent_it_only_lists(repo):
    repo.add("Alpha idea")
    human = Human(repo, CLAUDECODE="1")
    assert "alpha-idea" in human.screen and "[q]" not in human.screen and human.code == 0


@pytest.mark.parametrize("how", ["deleted", "unreadable", "superseded", "edited elsewhere"])
def test_restoring(repo, how):
    repo.configure("guard: off\nwrite-back: off\n")
    vouch(repo, add_old(repo, "Teal logo"))
    repo.commit()
    agent = Agent(repo)
    if how == "deleted":
        agent.shell(f"rm {path_of('teal-logo')}")
        (repo / path_of("teal-logo")).unlink()
    elif how == "unreadable":
        agent.edit(path_of("teal-logo"))
        repo.write(path_of("teal-logo"), b"\0" * 100)
    elif how == "superseded":
        agent.kb("add", "solution", "Orange", "--summary", "O.", "--apply", "P.", "--supersedes", "teal-logo")
    else:
        rewrite(repo, "teal-logo", "this way", "that way")
    repo.commit()
    human = Human(repo)
    assert human.keys == ("cerupq" if how == "edited elsewhere" else "upq")
    human.press("u", *"q" * (how == "superseded"))
    assert repo.kb("list", "--label", "confirmed", "--json").json["records"][0]["id"] == "teal-logo"
    assert repo.git("status", "--porcelain") == ""


def test_a_decision_on_an_unlanded_record_lands_with_its_worktree(repo, home):
    add_old(repo, "Teal logo")
    repo.kb("start", "work")
    tree = Repo(repo / ".worktrees/work")
    tree.add("Alpha idea", *CITED)
    rewrite(tree, "teal-logo", "this way", "that way")
    start = tree.commit()
    tree.write("src/app.py", APP.replace("hello", "howdy"))
    human = Human(repo, EDITOR=editor(home, "s/Do it/Make it/"))
    assert "lands with that worktree" in human.screen and "that way" in human.screen
    assert "Make it that way" in human.press("e")
    human.press("c", "a", "c")
    assert human.code == 0 and head(tree) == start and repo.git("status", "--porcelain") == ""
    assert queued(repo) == []
    tree.git("commit", "-qm", "Say howdy", "src/app.py")
    repo.kb("land", "work")
    assert {label(repo, one) for one in ("alpha-idea", "teal-logo")} == {"confirmed"}


@pytest.mark.parametrize("key", "cp")
def test_a_text_that_a_worktree_replaces_is_not_queued_as_well(repo, key):
    record = repo.add("Alpha idea")
    repo.commit()
    rewrite(repo.worktree("work"), record, "this way", "that way")
    human = Human(repo)
    assert "1 of 1" in human.screen and "that way" in human.screen
    human.press(key)
    assert queued(repo) == []


def test_in_a_worktree_the_commit_is_on_its_branch(repo, home):
    record = repo.add("Alpha idea")
    start, tree = repo.commit(), repo.worktree("work")
    Human(tree, EDITOR=editor(home, "s/Do it/Make it/")).press("e", "c")
    assert commits_since(repo, start, "work") == [[path_of(record)]] and label(tree, record) == "confirmed"
    assert (head(repo), repo.git("status", "--porcelain")) == (start, "")


def test_the_record_of_a_worktree_that_is_gone(repo):
    record = repo.worktree("work").add("Alpha idea")
    repo.git("worktree", "remove", "--force", ".worktrees/work")
    human = Human(repo)
    assert "Its worktree is gone" in human.screen
    human.press("c")
    assert human.code == 0 and label(repo, record) == "confirmed"


def test_with_pull_requests_the_base_does_not_move(repo):
    repo.write("notes/cache.md", "# Cache\n\nThe cache ignores the locale.\n")
    configure(repo, "land: pull-request\nstores: [notes]\n")
    bare_remote(repo)
    repo.add("Alpha idea")
    repo.add("Beta guess")
    start = head(repo)
    human = Human(repo)
    for _ in range(3):
        said = human.press("p" if "beta-guess" in human.screen else "c")
    branch = said.partition("kbhooks land --push ")[2].strip()
    ((record, verdict),) = commits_since(repo, start, branch)
    assert (head(repo), record) == (start, path_of("alpha-idea")) and "notes/cache.md" in repo.read(verdict)
    assert queued(repo) == []


def test_a_root_gets_one_commit_in_each_repository_and_none_without_git(root):
    root.shop.write("kb/.gitkeep", "")
    places = (root, root.billing, root.shop)
    ids = [
        one.add(title) for one, title in zip(places, ("Alpha idea", "Beta guess", "Gamma hunch"), strict=True)
    ]
    starts = [head(one) for one in places[1:]]
    root.billing.worktree("work").add("Delta notion")
    human = Human(root)
    human.press(*"cccc")
    assert human.code == 0 and queued(root) == []
    assert {one["label"] for one in root.kb("list", "--json").json["records"]} == {"confirmed"}
    for repo, start, record in zip(places[1:], starts, ids[1:], strict=True):
        assert commits_since(repo, start) == [[path_of(record)]]


def test_a_team_store_that_syncs_itself_gets_the_decision(repo, tmp_path):
    Repo(tmp_path).git("init", "-q", "--bare", "--template=", "team.git")
    team = Repo(tmp_path / "team.git")
    configure(repo, f"stores:\n- url: file://{team.path}\n  sync: auto\n")
    repo.kb("sync")
    repo.add("Alpha idea", "--store", "team")
    start = head(team)
    Human(repo).press("c")
    assert commits_since(team, start) == [["solutions/alpha-idea.md"]]


def test_another_tools_record_can_be_edited(repo, home):
    repo.write("docs/notes/cache.md", "# Cache\n\nDo it this way.\n")
    configure(repo, "stores: [docs/notes]\n")
    start = head(repo)
    Human(repo, EDITOR=editor(home, "s/Do it/Make it/")).press("e", "q")
    assert commits_since(repo, start) == [["docs/notes/cache.md"]]


@pytest.mark.parametrize("record", ["lessons#walrus-cache", "cache"])
def test_another_tools_record_is_judged_without_being_rewritten(repo, record):
    texts = {
        "cache": "# Cache\n\nThe cache in `src/app.py` ignores the locale.\n",
        "lessons": "# Lessons\n\n## Walrus cache\n\nThe cache in `src/app.py` ignores the locale.\n\n"
        "## Heron queue\n\nThe heron queue drops large jobs.\n",
    }
    name = record.partition("#")[0]
    path = repo.write(f"notes/{name}.md", texts[name])
    repo.configure("guard: off\nwrite-back: off\nstores: [notes]\n")
    commit_on(repo, days_ago(100))
    (repo / "src/app.py").unlink()
    start, human = repo.commit(), Human(repo)
    assert "stale: " in human.screen and human.keys == "cerpq"
    human.press("c")
    assert label(repo, record) == "confirmed" and queued(repo) == []

    Agent(repo).kb("retire", record, "--reason", "Old")
    repo.commit()
    assert queued(repo) == [(record, "overruled")]
    Human(repo).press("u")
    assert label(repo, record) == "confirmed" and repo.git("status", "--porcelain") == ""

    path.write_text(texts[name].replace("locale", "time zone"))
    human = Human(repo)
    assert "+ The cache in `src/app.py` ignores the time zone." in human.screen and human.keys == "cerpq"
    human.press("r", "Wrong\n", *"q" * (name == "lessons"))
    assert repo.kb("show", record, "--json").json["retired"]
    assert repo.git("status", "--porcelain") == f" M notes/{name}.md"
    assert {file.partition("/")[0] for files in commits_since(repo, start) for file in files} == {"kb"}


def test_a_refused_commit_says_so_and_is_made_by_the_next_review(repo):
    record = repo.add("Alpha idea")
    script(repo / ".git/hooks/pre-commit", "echo not today; exit 1")
    start, human = head(repo), Human(repo)
    assert "not today" in human.press("c") and "tries the commit again" in human.screen and human.code == 1
    (repo / ".git/hooks/pre-commit").unlink()
    assert "committed 1 file" in Human(repo).screen
    assert commits_since(repo, start) == [[path_of(record)]]


def test_the_users_own_wiki_is_reviewed_from_any_folder(wiki, tmp_path):
    elsewhere = Repo(tmp_path)
    human = Human(elsewhere)
    human.press("c")
    assert human.code == 0 and label(elsewhere, "shop-site") == "confirmed"
