import subprocess
import sys

from kbhooks.recall.anchors.action import ids_citing
from kbhooks.recall.index.snapshots import SNAPSHOTS
from kbhooks.recall.index.stamps import note_touch
from kbhooks.recall.index.watchlist import Watchlist
from tests.recall.stores import fill, make_large, note, settle

RULE = {"when": {"command": "alembic upgrade*"}, "then": "remind"}


def watched(repo):
    return [(pattern, record_id) for *_, pattern, record_id, _ in Watchlist(repo.project).watches]


def test_watches_and_citations_come_from_live_records(repo):
    note(repo, "rule", "Back up first", evidence=[{"at": "src/app.py:L1-L2"}], **RULE)
    note(repo, "retired", "Old", status="retired", evidence=[{"at": "src/app.py:L1-L2"}], **RULE)
    note(repo, "replaced", "Older", evidence=[{"at": "src/app.py:L1-L2"}], **RULE)
    note(repo, "malformed", "Newer", supersedes=["replaced"], when={"command": "x"}, then="explode")
    settle(repo)
    for watchlist in (Watchlist(repo.project), Watchlist(repo.project)):
        assert watchlist.watches == [("alembic", "when", "command", "alembic upgrade*", "rule", "")]
        assert watchlist.sift(["src/app", "src/app.py", "app.py"]) == ["src/app.py"]
        assert ids_citing(repo.project, {"src/app.py": str(repo.path)}, "") == ["rule"]
        assert [record.id for record in watchlist.fetch(["replaced", "rule", "retired", "gone"])] == ["rule"]


def test_an_unchanged_store_is_looked_up_without_sqlite(repo):
    note(repo, "rule", "Back up first", **RULE)
    settle(repo)
    Watchlist(repo.project)
    program = (
        "import sys; from kbhooks.project.project import find_project;"
        "from kbhooks.recall.index.watchlist import Watchlist; found = Watchlist(find_project('.'));"
        "print(len(found.watches), found.sift(['a']), '_sqlite3' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=repo.path, text=True) == "1 [] False\n"
    )


def test_a_rule_that_comes_changes_or_goes_is_noticed(repo):
    make_large(repo)
    assert watched(repo) == []
    path = note(repo, "rule", "Back up first", **RULE)
    assert watched(repo) == [("alembic upgrade*", "rule")]
    note_touch(repo.project, str(path))
    settle(repo)
    watched(repo)
    note(repo, "rule", "Back up first", when={"command": "flyway*"})
    assert watched(repo) == [("flyway*", "rule")]
    path.unlink()
    assert watched(repo) == []


def test_rules_of_one_name_keep_their_own_ids(repo):
    for folder in ("api", "web"):
        repo.write(f"kb/{folder}/rule.md", f"---\ntitle: Rule\nwhen: {{command: {folder}}}\n---\nText.\n")
    assert sorted(watched(repo)) == [("api", "api/rule"), ("web", "web/rule")]
    assert [record.id for record in Watchlist(repo.project).fetch(["web/rule"])] == ["web/rule"]


def test_a_damaged_snapshot_is_made_again(repo):
    note(repo, "rule", "Back up first", evidence=[{"at": "src/app.py:L1-L2"}], **RULE)
    fill(repo, 2)
    settle(repo)
    for name in SNAPSHOTS:
        for damage in (b"", b"garbage", b"\x29\x02NN"):
            watched(repo)
            repo.write(f".kbhooks/local/{name}", damage)
            assert watched(repo) == [("alembic upgrade*", "rule")]
            assert Watchlist(repo.project).sift(["src/app.py"])
