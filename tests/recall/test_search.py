import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core.stems import stem
from kbhooks.recall.index import database
from kbhooks.recall.search import explain
from kbhooks.recall.terms import Analyzer
from kbhooks.runtimes.adapters import claude_code
from tests.agent import Agent
from tests.recall.stores import LOCKED, fill, found, logged, make_large, note, recalled

CHAT = [
    "yes, go on",
    "thanks, that works",
    "run the tests",
    "read the file first and fix the error",
    "what is the capital of France?",
    "write a haiku about autumn",
    "add a column to the users table in the database",
    "好的，继续",
    "",
]
RAMBLE = (
    "Morning! The offsite moved to March, the printer on our floor is jammed, and legal has not answered "
    "about the logo. I spent the weekend painting the kitchen, so forgive me if this wanders. "
)


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_a_small_store_answers_telling_words_and_ignores_chat(repo, size):
    note(repo, "locked", *LOCKED)
    fill(repo, size - 1)
    for prompt in (
        "why is the database locked?",
        "can you make the xdist workers faster",
        "I think our workers are fighting over SQLite, could you have a look when you get a moment",
    ):
        assert recalled(repo, prompt) == ["locked"], prompt
    assert size > 5 or recalled(repo, "xdist") == ["locked"]
    for prompt in CHAT:
        assert recalled(repo, prompt) == [], prompt


def test_a_title_of_everyday_words_is_recalled_by_those_words(repo):
    note(repo, "tests", "How to run the tests", "Call make check from the top folder.")
    assert recalled(repo, "how do I run the tests?") == ["tests"]
    assert recalled(repo, "run the deploy") == []


def test_a_large_store_answers_and_ignores_chat(repo):
    note(repo, "locked", *LOCKED)
    prompts = make_large(repo)
    assert recalled(repo, "the database is locked when xdist starts") == ["locked"]
    assert [recalled(repo, prompt) for prompt in CHAT] == [[]] * len(CHAT)
    for number in range(0, len(prompts), 50):
        assert recalled(repo, prompts[number])[0].endswith(f"-{number}")


def test_words_too_common_to_list_still_find_the_note_that_has_them_all(repo):
    for number in range(1500):
        note(repo, f"n{number}", ("Quokka burrow", "Wombat tunnel")[number % 2], body=f"Case {number}.")
    note(repo, "zz-both", "Quokka burrow meets wombat tunnel")
    assert found(repo, "quokka wombat")[0] == "zz-both"


@pytest.mark.parametrize(
    "prompt",
    [
        "the database isn't un-locked: xdist/sqlite",
        '"database" NOT locked AND xdist OR (',
        "title:database NEAR(locked xdist) * ^sqlite -workers",
        'database locked " xdist',
        "database\x00locked \ud800 xdist'; DROP TABLE notes; --",
    ],
)
def test_a_prompt_is_plain_words(repo, prompt):
    note(repo, "locked", *LOCKED)
    assert "- locked [unverified" in Agent(repo).prompt(prompt).text
    assert not logged(repo)


SYNTAX = st.sampled_from(
    ['"', "'", "*", "^", "=", ":", "(", ")", "NOT", "NEAR", "_", "/", ".", "\\", " ", "aB"]
)


@settings(max_examples=150)
@given(pieces=st.lists(SYNTAX | st.text(st.characters(), max_size=6), max_size=10))
def test_no_text_breaks_the_query_or_hides_its_words(repo, pieces):
    if not (repo / "kb/solutions").exists():
        note(repo, "locked", *LOCKED)
    noise = "".join(pieces)
    recalled(repo, noise)
    assert recalled(repo, f"{noise} database locked under xdist {noise}") == ["locked"]
    assert not logged(repo)


@given(st.text(st.characters()))
def test_a_term_holds_nothing_that_the_index_would_split_or_read_as_syntax(text):
    assert all(one.isalnum() or not one.isascii() for one in Analyzer().terms(text).replace(" ", ""))


@pytest.mark.parametrize(
    "forms",
    [
        "cache caches cached caching",
        "retry retries retried",
        "migrate migration migrations",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()}) == 1


@pytest.mark.parametrize(
    ("title", "prompts"),
    [
        ("部署前必须清理Redis缓存", ["缓存", "请帮我看一下缓存", "Redis", "为什么redis里的缓存没有更新"]),
        ("デプロイ前にRedisの設定を確認する", ["設定", "デプロイが失敗しました", "redis"]),
        ("배포 전에 캐시를 비운다", ["캐시", "배포할 때 캐시가 남아요"]),
        ("Миграции блокируют таблицу заказов", ["почему миграция блокирует таблицы"]),
        ("La migración bloquea el café", ["migracion del cafe"]),
    ],
)
def test_other_scripts_match(repo, title, prompts):
    note(repo, "wanted", title)
    fill(repo, 2)
    for prompt in prompts:
        assert recalled(repo, prompt) == ["wanted"], prompt
    for prompt in ("今天天气怎么样", "ありがとうございます", "спасибо, всё работает"):
        assert recalled(repo, prompt) == [], prompt


def test_a_note_in_any_script_is_recalled_in_an_ascii_locale(repo):
    note(repo, "缓存", "清理缓存 🎉")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    payload = json.dumps(
        claude_code.sample("prompt", str(repo.path), "s", prompt="清理缓存"), ensure_ascii=False
    )
    reply = repo.spawn("hook", "claude-code", "prompt", input=payload, env=ascii_only).json
    assert "清理缓存 🎉" in reply["hookSpecificOutput"]["additionalContext"]
    assert "- 缓存 [" in repo.spawn("find", "清理缓存", env=ascii_only).out


@pytest.mark.parametrize(
    "prompt", ["databse is lokced", "datbase lockedd", "sqlitr wrokers", "adtabase xdsit"]
)
def test_typos_are_mended(repo, prompt):
    note(repo, "locked", *LOCKED)
    fill(repo, 4)
    assert recalled(repo, prompt) == ["locked"]


@pytest.mark.parametrize(
    "prompt", ["parseHTTPHeader", "parse_http_header", "where do we parse the http header"]
)
def test_an_identifier_matches_however_it_is_spelled(repo, prompt):
    note(repo, "header", "parseHTTPHeader drops folded lines")
    fill(repo, 4)
    assert recalled(repo, prompt) == ["header"]


def test_a_question_is_found_in_a_long_prompt_and_length_alone_recalls_nothing(repo):
    note(repo, "locked", *LOCKED)
    fill(repo, 19)
    assert recalled(repo, f"{RAMBLE}The database is locked under xdist. {RAMBLE}") == ["locked"]
    assert recalled(repo, RAMBLE * 3) == []


def test_an_error_in_the_middle_of_a_huge_log_is_found(repo):
    note(repo, "locked", *LOCKED)
    noise = "".join(f"collecting item{number} ... ok\n" for number in range(9000))
    assert recalled(repo, f"{noise}sqlite3.OperationalError: database is locked\n{noise}") == ["locked"]


@pytest.mark.parametrize(
    "named", ["src/app.py", "`app.py`", "./src/app.py:12", "/home/me/app/src/app.py", "src\\app.py"]
)
def test_a_named_file_recalls_the_records_that_cite_it(repo, named):
    cited = repo.add("Greetings are never translated", "--evidence", "src/app.py:L3-L5")
    fill(repo, 19)
    assert recalled(repo, f"please tidy {named}.") == [cited]
    assert recalled(repo, "please tidy lib/app.py") == []


def test_among_equals_verified_comes_first_and_stale_last(repo):
    ids = {}
    for name in ("s1", "u1", "v1", "s2"):
        repo.write(f"src/{name}.py", "x = 1\n")
        proof = ["--proof", "python src/app.py"] if name == "v1" else []
        ids[name] = repo.add(
            f"Quokka burrows collapse {name}", "--distinct", "--evidence", f"src/{name}.py:L1-L1", *proof
        )
    for name in ("s1", "s2"):
        repo.write(f"src/{name}.py", "changed\n")
    assert recalled(repo, "quokka burrows collapse")[:2] == [ids["v1"], ids["u1"]]


def test_a_record_already_shown_is_not_replaced_by_a_weaker_one(repo):
    for number in range(4):
        note(repo, f"locked-{number}", *LOCKED)
    shown = recalled(repo, "database locked xdist")
    assert len(shown) == 3
    assert recalled(repo, "database locked xdist", exclude=shown) == []


def test_retired_and_superseded_records_are_not_recalled(repo):
    note(repo, "retired", *LOCKED, status="retired")
    note(repo, "replaced", *LOCKED)
    assert recalled(repo, "database locked") == ["replaced"]
    note(repo, "successor", "Postgres replaced it all", supersedes=["replaced"])
    assert recalled(repo, "database locked") == []


def test_notes_of_one_name_are_told_apart_by_their_folders(repo):
    repo.write("kb/api/setup.md", "# Quokka burrows collapse\n")
    repo.write("kb/web/setup.md", "# Wombat tunnels flood\n")
    assert recalled(repo, "wombat tunnels") == ["web/setup"]


def test_a_near_miss_is_explained(repo):
    note(repo, "locked", *LOCKED)
    [hit] = explain(repo.project, "the databse is locked")
    assert (hit["shown"], hit["words"]) == (True, ["databse", "locked"])
    [miss] = explain(repo.project, "draw a diagram of the billing database for the auditors")
    assert not miss["shown"]
    assert miss["score"] < 1 < hit["score"]
    assert "too few" in miss["reason"]


@pytest.mark.parametrize("order", [1, -1])
def test_ties_are_broken_by_id_however_the_notes_came(repo, order):
    names = [f"n{number:02}" for number in range(40)]
    for name in names[::order]:
        note(repo, name, "Quokka burrows collapse", "Shore them up.")
        recalled(repo, "quokka")
    assert recalled(repo, "quokka burrows collapse") == names[:3]


def test_an_sqlite_without_fts5_gives_the_same_hits(repo, monkeypatch):
    fill(repo, 8)
    note(repo, "locked", *LOCKED)
    queries = (
        ["database locked"],
        ["xdist workers", "--kind", "solution"],
        ["file"],
        ["--kind", "error", "file"],
    )
    expected = [found(repo, *query) for query in queries]
    (repo / ".kbhooks/local/index.sqlite").unlink()
    monkeypatch.setattr(database, "_POSTINGS", [one.replace("fts5", "absent") for one in database._POSTINGS])
    assert [found(repo, *query) for query in queries] == expected and expected[0] == ["locked"]
    (repo / "kb/solutions/locked.md").unlink()
    assert recalled(repo, "database locked") == []
    assert "without FTS5" in repo.kb("doctor", code=None).out
