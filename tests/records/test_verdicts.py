"""Confirming and retiring the records that kbhooks never rewrites."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from kbhooks.actions.amendment import verdict_file
from kbhooks.actions.confirm import confirm
from kbhooks.core.errors import KbError
from kbhooks.recall.catalog import get_record
from kbhooks.recall.index.sweep import swept_rules
from tests.agent import Agent
from tests.repo import FIXTURES, Repo

CONFIG = "guard: off\nwrite-back: off\nstores: [notes]\n"
NOTE, LESSON, OTHER = "pelican", "lessons#walrus-cache", "lessons#heron-queue"
PATH, LESSONS_PATH = "notes/pelican.md", "notes/lessons.md"
TEXT = (
    "---\ntitle: Pelican uploads\nfix: Raise the limit\n---\n"
    "Pelican uploads time out.\n\n* See `src/old.py`, `src/app.py`.\n"
)
LESSONS = (
    "# Lessons\n\n## Walrus cache\n\nThe walrus cache ignores the locale.\n\n"
    "## Heron queue\n\nThe heron queue drops large jobs.\n"
)
EDITED = "unverified", "edited since it was confirmed"
each_sort = pytest.mark.parametrize("record_id", [NOTE, LESSON])


@pytest.fixture
def notes(repo):
    repo.configure(CONFIG)
    for path, text in {PATH: TEXT, LESSONS_PATH: LESSONS, "src/old.py": "x = 1\n"}.items():
        repo.write(path, text)
    repo.commit()
    return repo


def vouch(repo, record_id):
    """Returns the file that was written."""
    record = get_record(repo.project, record_id)
    path = Path(verdict_file(repo.project, record))
    assert confirm(repo.project, record, at_terminal=True).confirmation.holds
    return path


def labels(repo, *options):
    return {hit["id"]: hit["label"] for hit in repo.kb("list", "--json", *options).json["records"]}


def label(repo, record_id):
    shown = repo.kb("show", record_id, "--json").json
    assert labels(repo)[record_id] == shown["label"]
    return shown["label"], shown.get("label_detail", "")


def found(repo, words, *options):
    hits = repo.kb("find", words, "--json", *options, code=None).json["hits"]
    return {hit["id"]: hit["label"] for hit in hits}


def verdicts(repo):
    return sorted((repo / "kb/verdicts").glob("*"))


@each_sort
def test_a_confirmation_shows_everywhere_and_its_file_nowhere(notes, record_id):
    before = labels(notes)
    path = vouch(notes, record_id)
    assert notes.git("status", "--porcelain", "-uall") == f"?? kb/verdicts/{path.name}"
    assert labels(notes) == before | {record_id: "confirmed"}
    assert found(notes, "pelican walrus")[record_id] == label(notes, record_id)[0] == "confirmed"
    told = Agent(notes).start().text
    assert f"{record_id} [confirmed" in told
    assert notes.kb("lint", "--json").json["findings"] == []
    notes.kb("commit")
    assert not notes.git("status", "--porcelain")
    assert found(notes, "pelican walrus", "--as-of", "HEAD")[record_id] == "confirmed"
    commands = (["index"], ["log"], ["list", "--retired"], ["find", "verdict", "--history"])
    for text in (told, *(notes.kb(*words, code=None).out for words in commands)):
        assert path.stem not in text
    notes.kb("show", path.stem, code=1)
    path.unlink()
    assert labels(notes) == before


@each_sort
@pytest.mark.parametrize("has_successor", [False, True])
def test_a_retirement_holds_until_its_file_is_deleted(notes, record_id, has_successor):
    by = ["--by", notes.add("Newer way")] if has_successor else []
    notes.git("add", "-A")
    before = labels(notes)
    notes.kb("retire", record_id, "--reason", "Gone: yesterday's #1", *by)
    assert notes.git("diff") == ""
    assert labels(notes, "--retired").keys() == before.keys() - labels(notes).keys() == {record_id}
    assert record_id not in found(notes, "pelican walrus")
    assert record_id not in Agent(notes).start().text
    said = notes.kb("show", record_id, "--json").json["retirement"]
    assert said.endswith(", replaced by newer-way" * has_successor + ": Gone: yesterday's #1")
    notes.kb("lint")
    os.remove(verdict_file(notes.project, get_record(notes.project, record_id)))
    assert labels(notes) == before


def test_a_verdict_on_a_file_is_one_on_each_lesson(notes):
    vouch(notes, "lessons")
    assert labels(notes) == {NOTE: "unverified", LESSON: "confirmed", OTHER: "confirmed"}
    notes.kb("retire", "lessons", "--reason", "Moved")
    assert labels(notes).keys() == {NOTE}
    assert "Moved" in notes.kb("show", LESSON).out


def test_every_format_can_be_confirmed_and_retired(repo):
    shutil.copytree(FIXTURES / "formats", repo / "other")
    repo.configure(f"stores: [{', '.join(f'other/{one}' for one in os.listdir(repo / 'other'))}]\n")
    repo.commit()
    ids = labels(repo).keys()
    for record_id in ids:
        vouch(repo, record_id)
    assert len(ids) > 10 and labels(repo) == dict.fromkeys(ids, "confirmed")
    for record_id in ids:
        repo.kb("retire", record_id, "--reason", "Old")
    assert labels(repo) == {} and repo.git("status", "--porcelain") == "?? kb/verdicts/"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_how_files_are_saved_and_other_lessons_do_not_count(notes, encoding):
    files = [vouch(notes, NOTE), vouch(notes, LESSON), notes / PATH, notes / LESSONS_PATH]
    notes.write(LESSONS_PATH, LESSONS.replace("large", "small") + "\n## Third\n\nOne more thing.\n")
    for file in files:
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert label(notes, NOTE)[0] == label(notes, LESSON)[0] == "confirmed"


def test_a_formatter_keeps_the_confirmation(notes):
    vouch(notes, NOTE)
    notes.write(PATH, TEXT.replace("* See", "- See").replace("time out", "time\nout"))
    assert label(notes, NOTE)[0] == "confirmed"


@pytest.mark.parametrize(
    ("record_id", "path", "word"),
    [(NOTE, PATH, "time"), (NOTE, PATH, "Raise"), (LESSON, LESSONS_PATH, "locale")],
)
def test_an_edit_ends_the_confirmation_until_the_next(notes, record_id, path, word):
    vouch(notes, record_id)
    seen = get_record(notes.project, record_id)
    notes.write(path, notes.read(path).replace(word, "other"))
    assert label(notes, record_id) == EDITED
    with pytest.raises(KbError, match="changed meanwhile"):
        confirm(notes.project, seen, at_terminal=True)
    assert verdicts(notes) == [vouch(notes, record_id)]
    assert label(notes, record_id)[0] == "confirmed"


def test_a_confirmation_outweighs_what_is_stale_then_and_nothing_later(notes):
    notes.git("rm", "src/old.py")
    notes.commit()
    assert label(notes, NOTE)[0] == "stale"
    assert notes.kb("show", NOTE, "--json").json["next"] == f"kbhooks confirm {NOTE}"
    path = vouch(notes, NOTE)
    assert label(notes, NOTE)[0] == "confirmed" and labels(notes, "--label", "stale") == {}
    notes.git("rm", "src/app.py")
    notes.commit()
    assert "src/app.py" in label(notes, NOTE)[1]
    # Nobody can add a reason by hand.
    old = path.read_text()
    wider = re.search("despite: [^,]*", vouch(notes, NOTE).read_text())[0]
    assert label(notes, NOTE)[0] == "confirmed"
    path.write_text(re.sub("despite: [^,]*", wider, old))
    assert label(notes, NOTE)[0] == "stale"


def test_a_retired_rule_fires_no_more(notes):
    notes.write("notes/rule.md", "---\ntitle: No deploys\nwhen: {command: deploy}\nthen: refuse\n---\nAsk.\n")
    assert Agent(notes).shell("deploy").action == "refuse" and swept_rules(notes.project)
    notes.kb("retire", "rule", "--reason", "Old")
    assert Agent(notes).shell("deploy").action == "pass" and not swept_rules(notes.project)


def test_the_map_of_a_large_store_leads_with_what_a_verdict_confirms(notes):
    for number in range(90):
        notes.write(f"notes/n{number}.md", f"---\ndate: 2026-03-04\n---\n# Topic {number}\n\nText.\n")
    vouch(notes, NOTE)
    assert NOTE in Agent(notes).start().text.partition("the most valuable")[2].split("\n")[1]


def test_a_namesake_in_another_store_is_not_meant(notes):
    notes.configure(CONFIG.replace("notes", "notes, more"))
    notes.write("more/pelican.md", TEXT)
    notes.kb("retire", "more/pelican", "--reason", "A copy")
    assert labels(notes, "--retired").keys() == {"more/pelican"}


def test_a_teammate_gets_it_and_so_does_a_root_above(notes, tmp_path):
    vouch(notes, NOTE)
    notes.kb("retire", LESSON, "--reason", "Old")
    notes.commit()
    notes.git("clone", "-q", ".", tmp_path / "root/clone")
    assert labels(Repo(tmp_path / "root/clone")) == {NOTE: "confirmed", OTHER: "unverified"}
    (root := Repo(tmp_path / "root")).write(".kbhooks/config.yaml", "format: 1\n")
    (root / "kb").mkdir()
    assert labels(root) == {NOTE: "confirmed", OTHER: "unverified"}


def test_from_a_root_it_goes_to_the_repository_that_holds_the_record(root):
    root.billing.write("kb/lessons.md", LESSONS)
    assert vouch(root, LESSON).parent == root.billing / "kb/verdicts"
    root.kb("retire", OTHER, "--reason", "Old", "--by", LESSON)
    assert labels(root) == labels(root.billing) == {LESSON: "confirmed"} and not verdicts(root)


def test_a_successor_in_a_shared_store_retires_it_for_that_stores_other_readers(notes, wiki, tmp_path):
    notes.kb("retire", "shop-site", "--reason", "Old", "--by", notes.add("New site", "--store", "wiki"))
    assert labels(Repo.create(tmp_path / "other", store=True)).keys() == {"new-site"}


def test_verdicts_of_two_worktrees_on_one_record_land_as_one(notes):
    one, other = notes.worktree("one"), notes.worktree("other")
    path = vouch(one, NOTE)
    assert path.parent == one / "kb/verdicts" and labels(notes)[NOTE] == "confirmed"
    notes.kb("land", "one")
    other.kb("retire", NOTE, "--reason", "Old")
    assert NOTE not in labels(other) and NOTE in labels(notes)
    notes.kb("land", "other")
    assert [one.name for one in verdicts(notes)] == [path.name]
    assert labels(notes, "--retired") == {NOTE: "confirmed"}


def test_a_verdict_outlives_its_record_harmlessly(notes):
    path = vouch(notes, NOTE)
    assert f"rm {PATH} kb/verdicts/{path.name}" in notes.kb("forget", NOTE, code=1).err
    (notes / PATH).unlink()
    assert labels(notes).keys() == {LESSON, OTHER}
    assert notes.kb("lint", "--json").json["findings"] == []


def test_lint_reports_a_damaged_verdict_and_a_secret_in_one(notes):
    path = vouch(notes, NOTE)
    sound = path.read_text()
    for text, rule in {
        "a: [\n": "front-matter",
        "a: ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6\n": "secret",
    }.items():
        path.write_text(sound.replace("kind:", text + "kind:"))
        assert {one["rule"] for one in notes.kb("lint", "--json", code=1).json["findings"]} == {rule}
        assert labels(notes).keys() == {NOTE, LESSON, OTHER}


def test_forgetting_a_file_takes_the_verdicts_on_its_lessons(repo):
    repo.write("kb/lessons.md", LESSONS)
    repo.commit()
    vouch(repo, LESSON)
    tree = repo.worktree("one")
    tree.kb("retire", OTHER, "--reason", "Old")
    repo.kb("forget", "lessons")
    assert verdicts(repo) == verdicts(tree) == list((repo / ".git/kbhooks").glob("**/verdicts/*")) == []


def test_a_personal_store_leaves_no_word_in_the_repository(notes, wiki, home):
    wiki.write("zebra-plan.md", "# Zebra plan\n\nThe zebra goes on.\n")
    vouch(notes, "shop-site")
    assert label(notes, "shop-site")[0] == "confirmed"
    notes.kb("retire", "shop-site", "--reason", "Old", "--by", "zebra-plan")
    notes.kb("retire", NOTE, "--reason", "Old", "--by", "zebra-plan")
    assert labels(notes, "--retired").keys() == {"shop-site", NOTE}
    written = "".join(f"{path.name}{path.read_text()}" for path in verdicts(notes))
    assert f"record: {PATH}" in written
    assert not re.search(f"(?i)shop|zebra|wiki|{re.escape(home.name)}", written)


def test_a_teammates_personal_store_is_another(notes, wiki, home, tmp_path, monkeypatch):
    notes.kb("retire", "shop-site", "--reason", "Old")
    shutil.copytree(home, tmp_path / "teammate")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "teammate"))
    assert "shop-site" in labels(notes)


def test_it_works_outside_any_project(wiki):
    here = Repo(os.getcwd())
    here.kb("retire", "shop-site", "--reason", "Old")
    assert labels(here, "--retired").keys() == {"shop-site"} and not os.listdir(here.path)


def test_an_agent_cannot_confirm_nor_use_a_seal_again(notes, monkeypatch):
    path = vouch(notes, LESSON)
    shutil.copy(path, verdict_file(notes.project, get_record(notes.project, OTHER)))
    assert labels(notes)[OTHER] == "unverified"
    monkeypatch.setenv("CLAUDECODE", "1")
    with pytest.raises(KbError, match="only a human"):
        vouch(notes, NOTE)


def told_and_restored(repo, agent, record_id, how):
    told = agent.stop().notice
    assert f"the confirmed record {record_id} was {how} by an agent" in told
    repo.kb(*shlex.split(re.findall("`(.*?)`", told)[0])[1:])
    assert labels(repo)[record_id] == "confirmed"


@pytest.mark.parametrize("in_worktree", [False, True])
@pytest.mark.parametrize(
    ("confirmed", "retired", "told"),
    [(NOTE, NOTE, NOTE), (LESSON, LESSON, LESSON), ("lessons", LESSON, LESSON), (LESSON, "lessons", LESSON)],
)
def test_an_agent_that_retires_it_is_put_to_the_human(notes, confirmed, retired, told, in_worktree):
    vouch(notes, confirmed)
    notes.commit()
    agent = Agent(place := notes.worktree("one") if in_worktree else notes)
    reply = agent.shell(f"kbhooks retire '{retired}' --reason old")
    assert reply.action == "ask" and f"retire {told} (" in reply.text and "confirmed by Test" in reply.text
    agent.kb("retire", retired, "--reason", "old")
    told_and_restored(place, agent, told, "retired")
    assert not place.git("status", "--porcelain")


@each_sort
@pytest.mark.parametrize("command", ["rm {}", "rm -r kb/verdicts", "sed -i /confirmed/d {}"])
def test_an_agent_that_takes_the_verdict_away_is_put_to_the_human(notes, record_id, command):
    path, agent = vouch(notes, record_id), Agent(notes)
    reply = agent.shell(command.format(f"kb/verdicts/{path.name}"))
    assert reply.action == "ask" and f"change the verdict on {record_id} (" in reply.text
    if command.startswith("rm"):
        shutil.rmtree(path.parent)
    else:
        path.write_text(re.sub("confirmed.*\n", "", path.read_text()))
    told_and_restored(notes, agent, record_id, "stripped of its confirmation")


@each_sort
def test_an_agent_that_writes_a_second_verdict_is_put_to_the_human(notes, record_id):
    path, agent = f"kb/verdicts/{vouch(notes, record_id).stem}-2.md", Agent(notes)
    text = "---\nformat: 1\nstatus: retired\n---\n"
    assert agent.edit(path, text).action == "ask"
    notes.write(path, text)
    told_and_restored(notes, agent, record_id, "retired")


def test_an_agent_that_edits_the_text_is_put_to_the_human(notes):
    vouch(notes, NOTE)
    agent, text = Agent(notes), TEXT.replace("time out", "work")
    assert agent.edit(PATH, TEXT + "\n").action != "ask"
    assert agent.edit(PATH, text).action == "ask"
    notes.write(PATH, text)
    told_and_restored(notes, agent, NOTE, "edited")


def test_of_edits_to_a_file_of_lessons_only_one_to_the_confirmed_lesson_is_told(notes):
    vouch(notes, LESSON)
    agent = Agent(notes)
    text = LESSONS.replace("large", "small")
    assert agent.edit(LESSONS_PATH, text).action != "ask"
    notes.write(LESSONS_PATH, text)
    assert agent.stop().notice == ""
    agent.edit(LESSONS_PATH, text := text.replace("locale", "zone"))
    notes.write(LESSONS_PATH, text)
    told_and_restored(notes, agent, LESSON, "edited")


def test_a_script_that_hides_what_it_writes_is_told_of(notes):
    path, agent = vouch(notes, NOTE), Agent(notes)
    agent.shell('rm "$(ls kb/verdicts/* | head -1)"')
    path.unlink()
    told_and_restored(notes, agent, NOTE, "stripped of its confirmation")
