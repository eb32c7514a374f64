import pytest

from kbhooks.claims.retractions import retractions_of
from kbhooks.recall.catalog import get_record
from kbhooks.records.dates import today
from tests.agent import Agent
from tests.lint.notes import findings, note

PATH = "kb/solutions/cache.md"
WRONG, RIGHT = "cuts build time by 40%", "cuts build time by 15%"


@pytest.fixture
def cache(repo):
    repo.write(PATH, note("Build cache", "owner: platform\n", f"It {WRONG}.", f"The cache {WRONG}."))
    repo.commit()


def correct(repo, wrong=WRONG, right=RIGHT, **settings):
    return repo.kb("correct", "cache", "--wrong", wrong, "--right", right, "--json", **settings)


def test_the_claim_is_replaced_and_what_was_retracted_is_kept(repo, cache):
    assert correct(repo).json["copies"] == []
    record = get_record(repo.project, "cache")
    assert (record.summary, record.body.splitlines()[0]) == (f"The cache {RIGHT}.", f"It {RIGHT}.")
    assert [(one.wrong, one.right, one.date) for one in retractions_of(record)] == [(WRONG, RIGHT, today())]
    assert record.meta["owner"] == "platform"
    assert findings(repo) == []


def test_every_other_copy_is_listed_and_flagged_until_it_is_mended(repo, cache):
    copies = {
        "CLAUDE.local.md": "Caching cuts build times by forty per cent.\n",
        "docs/ci.md": "# CI\n\nBuild time is cut by 40 percent.\n".encode("utf-16"),
        "kb/raw/report.txt": f"It {WRONG}.\n",
        "kb/solutions/ci.md": note("Speed up CI", body="The cache cut the build time by 40 %."),
        "src/build.py": f"# This {WRONG}.\n",
    }
    others = {
        "build/out.md": WRONG,
        "docs/other.md": f"40% of tests are slow. The cache {RIGHT}.\n",
        "kb/solutions/old.md": note("Old", "status: retired\n", WRONG),
        ".git/info/exclude": "CLAUDE.local.md\n",
    }
    for name, text in (copies | others).items():
        repo.write(name, text)
    listed = [(copy["path"], copy["line"]) for copy in correct(repo).json["copies"]]
    assert listed == list(zip(copies, (1, 3, 1, 7, 1), strict=True))
    flagged = [path for rule, _, path, _ in findings(repo) if rule == "retracted"]
    assert flagged == ["CLAUDE.local.md", "docs/ci.md", "kb/solutions/ci.md"]


def test_a_recalled_copy_carries_a_warning(repo, cache):
    repo.write(
        "kb/solutions/ci.md", note("Warm the runner pool", summary="Warming cuts build time by 40 percent.")
    )
    prompt = "how do I warm the runner pool"
    assert "retracted" not in Agent(repo, "before").prompt(prompt).text.lower()
    correct(repo)
    assert "retracted" in Agent(repo, "after").prompt(prompt).text.lower()


@pytest.mark.parametrize(
    ("body", "wrong", "right", "expected"),
    [
        ("40%, 140% and 2.40%", "40%", "15%", "15%, 140% and 2.40%"),
        ("Wait 30, 300 or 30.5.", "30", "60", "Wait 60, 300 or 30.5."),
        ("Use cat, not concat.", "cat", "bat", "Use bat, not concat."),
        ("Workers share\none file.", "workers share one file", "each has one", "Each has one."),
        ("Run make, or make -j4.", "make", "make -j4", "Run make -j4, or make -j4."),
        ("Match (a+)*.", "(a+)*", r"\1: 'b' #", r"Match \1: 'b' #."),
        ("缓存减少四成时间", "四成", "一成", "缓存减少一成时间"),
    ],
)
def test_only_the_claim_itself_is_replaced(repo, body, wrong, right, expected):
    repo.write(PATH, note(body=body))
    correct(repo, wrong, right)
    assert get_record(repo.project, "cache").body.partition("\n\n")[0] == expected


def test_a_correction_can_be_taken_back(repo, cache):
    correct(repo)
    assert correct(repo, RIGHT, WRONG).json["copies"] == []
    assert findings(repo) == []


@pytest.mark.parametrize(
    ("wrong", "right", "said"),
    [
        ("it is slow", "x", "does not say"),
        ("cuts build times by 40 percent", "x", f"quote --wrong from: The cache {WRONG}."),
        (" ", "x", "--wrong is empty"),
        (WRONG, WRONG, "are the same"),
        (WRONG, "AK" + "IA" + "Q7ZR2LMV9CTB4KWN", "AWS access key"),
    ],
)
def test_a_refusal_changes_nothing(repo, cache, wrong, right, said):
    assert said in correct(repo, wrong, right, code=1).err
    assert repo.git("status", "--porcelain") == ""


def test_another_tools_note_is_never_rewritten(repo):
    repo.write("kb/imported/cache.md", f"# Cache\nIt {WRONG}.\n")
    assert "edit kb/imported/cache.md" in correct(repo, code=1).err


def test_a_secret_that_is_corrected_away_is_not_kept(repo):
    password = "hunter" + "2222"
    repo.write(PATH, note(body=f"password={password}"))
    correct(repo, password, "$DB_PASSWORD")
    assert password not in repo.read(PATH)


def test_the_old_proof_no_longer_vouches_for_the_text(repo):
    repo.add("Cache", "--proof", "python src/app.py", summary=f"It {WRONG}.")
    assert correct(repo).json["label"] == "unverified"
    repo.kb("lint")


def test_in_a_worktree_its_own_copy_is_corrected(repo, cache):
    tree = repo.worktree("task")
    assert correct(tree).json["copies"] == []
    assert RIGHT in tree.read(PATH)
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("wrong", "action"), [(WRONG, "inform"), ("never said", "hold")])
def test_only_a_correction_that_succeeded_pays_the_write_back(repo, cache, wrong, action):
    tree = repo.worktree("task")
    agent = Agent(tree)
    agent.edit("src/app.py")
    tree.kb("correct", "cache", "--wrong", wrong, "--right", RIGHT, "--session", agent.token, code=None)
    tree.git("commit", "--allow-empty", "-qam", "Correct")
    assert agent.stop().action == action


FIELDS = {
    "title": "Locks",
    "summary": "It locks.",
    "cues": ["slow"],
    "symptoms": ["db is locked"],
    "tags": ["db"],
}
BODY = "It went so.\n\n**Why:** One writer.\n\n**How to apply:** Wait.\n\nThen retry."


@pytest.fixture
def locks(repo):
    more = ["--body", "It went so.", "--why", "One writer.", "--cue", "slow", "--symptom", "db is locked"]
    repo.add("Locks", *more, "--tag", "db", kind="error", summary="It locks.", apply="Wait.\n\nThen retry.")
    repo.commit()


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        (["--title", "One: writer", "--summary", "New."], {"title": "One: writer", "summary": "New."}),
        (["--cue", "a", "--cue", "b", "--tag", "x, y"], {"cues": ["a", "b"], "tags": ["x", "y"]}),
        (["--symptom", "disk is full", "--cue", ""], {"symptoms": ["disk is full"], "cues": []}),
        (["--why", r"Two \1."], {"body": BODY.replace("One writer", r"Two \1")}),
        (["--apply", "- a\n- b"], {"body": BODY.replace(" Wait.\n\nThen retry.", "\n- a\n- b")}),
        (["--rejected", "Files."], {"body": BODY + "\n\n**Rejected:** Files."}),
        (["--body", "-"], {"body": BODY.replace("It went so.", "Piped.")}),
        (["--body", ""], {"body": BODY.removeprefix("It went so.\n\n")}),
        (["--body", BODY.replace("One", "No")], {"body": BODY.replace("One", "No")}),
        (
            ["--wrong", "db is locked", "--right", "db is busy", "--title", "Busy"],
            {"symptoms": ["db is busy"], "title": "Busy"},
        ),
    ],
)
def test_a_whole_field_is_replaced_and_nothing_else(repo, locks, options, changed):
    assert repo.kb("correct", "locks", *options, "--json", input="Piped.").json["copies"] == []
    shown, expected = repo.kb("show", "locks", "--json").json, FIELDS | {"body": BODY} | changed
    assert {key: shown[key] for key in expected} == expected
    assert bool(shown["retracted"]) == ("--wrong" in options)
    assert findings(repo) == []


@pytest.mark.parametrize(
    "written",
    [
        "why: Old.\napply: So.\n---\nText.\n",
        "---\n## Why\n\nOld.\n\n## How to apply\n\nSo.\n",
        "---\n**How to apply:** So.\n**Why:**\nOld.\n\n## Notes\n\nKept.\n",
    ],
)
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_section_is_replaced_where_a_person_wrote_it(repo, written, saved):
    text = f"---\nkind: error\ntitle: Locks\nsummary: It locks.\nupdated: {today()}\n{written}"
    repo.write("kb/errors/locks.md", saved(text))
    repo.kb("correct", "locks", "--why", "New.")
    expected = text.replace("Old.", "New.").replace("**\nNew.", "** New.")
    assert (repo / "kb/errors/locks.md").read_bytes() == saved(expected)


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ([], 2, "or a field"),
        (["--wrong", "locks", "--why", "So."], 2, "both --wrong and --right"),
        (["--why", "One writer.", "--cue", "slow"], 1, "already"),
        (["--why", ""], 1, "lacks its why"),
        (["--title", " "], 1, "lacks its title"),
        (["--symptom", "/tmp/a/b 12"], 1, "all paths"),
        (["--apply", "See [[nothing]]."], 1, "dead-link"),
        (["--wrong", "went so", "--right", "broke yesterday"], 1, "relative-date"),
        (["--cue", "AK" + "IA" + "Q7ZR2LMV9CTB4KWN"], 1, "--cue holds"),
    ],
)
def test_a_field_that_is_refused_changes_nothing(repo, locks, options, code, said):
    assert said in repo.kb("correct", "locks", *options, code=code).err
    assert repo.git("status", "--porcelain") == ""


def test_a_rewording_that_is_left_in_the_record_is_listed_and_blocks_no_commit(repo):
    repo.add("Cache", summary=f"It {WRONG}.", apply="Build time is cut by 40%, so keep it.")
    assert [copy["path"] for copy in correct(repo).json["copies"]] == [PATH]
    assert [one[:2] for one in findings(repo)] == [("retracted", "warning")]


def test_a_field_that_says_the_old_claim_again_takes_the_correction_back(repo, cache):
    correct(repo)
    repo.kb("correct", "cache", "--summary", f"It really {WRONG}.")
    assert retractions_of(get_record(repo.project, "cache")) == []


def test_an_error_that_the_record_had_before_is_told_and_refuses_nothing(repo):
    repo.write(PATH, note(body="See [[setup]] and [[rollout]]."))
    assert "dead-link: [[rollout]]" in correct(repo, "[[setup]] and", "just").err
    assert correct(repo, "[[rollout]]", "the manual").err == ""
    assert findings(repo) == []
