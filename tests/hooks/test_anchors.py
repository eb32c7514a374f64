import pytest

from tests.agent import Agent
from tests.recall.stores import fill, note

FIX = "Do it this way."
LONG = "".join(f"value_{number} = {number}\n" for number in range(600))


@pytest.fixture(autouse=True)
def shop(repo):
    repo.configure("guard: off\n")
    repo.write("shop/countries.py", "COUNTRIES = []\n")
    repo.write("shop/gateway.py", "\ufeffdef charge(card):\r\n    return card\r\n")
    repo.write("shop/orders.py", "from shop.gateway import charge\n\ncharge(1)\n")
    repo.write("migrations/0001.sql", "select 1;\n")
    repo.commit()


def part(agent, path, first, last):
    return agent.shell(f"sed -n '{first},{last}p' {path}").text


@pytest.mark.parametrize(
    ("title", "touch", "beside"),
    [
        ("Edits to shop/countries.py vanish", ("read", "shop/countries.py"), ("read", "shop/orders.py")),
        ("Edits to `countries.py` vanish", ("shell", "cat shop/countries.py"), ("shell", "ls shop")),
        ("Edits to shop\\countries.py vanish", ("edit", "shop/countries.py"), ("edit", "countries.py")),
        ("Files in migrations/ are applied once", ("edit", "migrations/0002.sql"), ("edit", "shop/a.sql")),
        ("Calling charge() again bills twice", ("read", "shop/gateway.py"), ("read", "shop/orders.py")),
        (
            "Calling charge() again bills twice",
            ("edit", "a.py", "charge(2)"),
            ("edit", "a.py", "# no charge"),
        ),
        ("datetime.now() is local", ("edit", "a.py", "datetime.now()"), ("edit", "a.py", "clock.now()")),
        ("Never set SKIP_VAT", ("shell", "echo SKIP_VAT=1 >> .env"), ("shell", "grep SKIP_VAT .env")),
        (
            "Running make deploy skips the checks",
            ("shell", "cd a && make -j2 deploy"),
            ("shell", "make docs"),
        ),
        ("`git push --force` loses work", ("shell", "git push origin --force"), ("shell", "git push origin")),
        ("pytest empties the dev database", ("shell", "python3 -m pytest -q"), ("shell", "echo pytest")),
        ("`prisma db push` drops columns", ("shell", "npx prisma db push"), ("shell", "npx prisma db pull")),
        ("scripts/seed.sh wipes the users", ("shell", "bash ./scripts/seed.sh"), ("shell", "bash other.sh")),
    ],
)
def test_a_record_comes_once_at_what_its_text_names(agent, title, touch, beside):
    agent.repo.add(title)
    assert getattr(agent, beside[0])(*beside[1:]).action == "pass"
    assert FIX in getattr(agent, touch[0])(*touch[1:]).text
    assert [getattr(agent, touch[0])(*touch[1:]).action for _ in range(2)] == ["pass"] * 2
    agent.start("compact")
    assert FIX in getattr(agent, touch[0])(*touch[1:]).text


def test_another_tools_note_is_anchored_by_its_body(repo):
    filler = "This took a long day to find. " * 80
    repo.write(
        "kb/nightly.md",
        f"# The nightly job\n\n{filler}\n\nIt writes `shop/countries.py`, after `git status`.\n",
    )
    assert "- nightly [" in Agent(repo).read("shop/countries.py").text
    assert Agent(repo, "other").shell("git status").action == "pass"


def test_a_record_that_is_added_later_still_comes(agent):
    agent.repo.add("Edits to shop/countries.py vanish")
    for _ in range(3):
        agent.read("shop/countries.py")
    later = agent.repo.add("Kosovo has no ISO code", summary="It is XK in shop/countries.py.")
    assert later in agent.read("shop/countries.py").text


@pytest.mark.parametrize(
    "prompt", ["charge() dies now and then, try three times", "tidy up gateway.py a bit"]
)
def test_a_prompt_that_names_an_anchor_brings_the_fix(agent, prompt):
    fill(agent.repo, 19)
    agent.repo.add("The customer is billed twice", apply="Give charge() in shop/gateway.py a key.")
    assert "Give charge()" in agent.prompt(prompt).text


def test_what_many_records_share_counts_for_nothing(agent):
    for number in range(8):
        note(agent.repo, f"n{number}", f"Quirk {number} of shop/countries.py")
    assert agent.read("shop/countries.py").action == "pass"


def test_what_many_files_share_counts_for_nothing(agent):
    for number in range(25):
        agent.repo.write(f"lib/part{number}/index.js", "logEvent()\n")
    agent.repo.commit()
    agent.repo.add("index.js under lib/ must call logEvent")
    assert agent.edit("lib/part1/index.js", "logEvent()").action == "pass"


@pytest.mark.parametrize(
    "options",
    [("A quirk", "--evidence", "big.py:L400-L410"), ("A quirk at big.py:405",), ("value_404 is odd",)],
)
def test_a_record_about_other_lines_of_a_long_file_stays_away(agent, options):
    agent.repo.write("big.py", LONG)
    agent.repo.add(*options)
    assert part(agent, "big.py", 1, 80) == ""
    assert FIX in part(agent, "big.py", 380, 460)
    assert FIX in Agent(agent.repo, "whole").read("big.py").text


def test_cited_lines_are_followed_when_they_move(agent):
    agent.repo.write("big.py", LONG)
    agent.repo.add("A quirk", "--evidence", "big.py:L400-L410")
    agent.repo.write("big.py", LONG.split("\n", 350)[-1])
    assert FIX in part(agent, "big.py", 1, 80)


def test_writing_a_record_by_hand_brings_no_other(agent):
    agent.repo.add("Never set SKIP_VAT")
    assert agent.edit("kb/vat.md", "# SKIP_VAT\n").action == "pass"


@pytest.mark.parametrize(
    "code",
    [
        "func (c *Client) SendInvoice(id int) error {",
        "export const SendInvoice = async () => 1",
        "    public static List<String> SendInvoice(int id) throws IOException {",
        "pub async fn SendInvoice() {}",
        "class SendInvoice(Job):",
    ],
)
def test_a_definition_is_told_from_a_use(agent, code):
    agent.repo.write("defines", f"// billing\n{code}\n")
    agent.repo.write("uses", "if SendInvoice(1) {\n  const sent = SendInvoice(2);\n}\n")
    agent.repo.add("SendInvoice mails the customer")
    assert agent.read("uses").action == "pass"
    assert FIX in agent.read("defines").text


def test_the_lines_that_a_read_tool_gives_count(agent):
    agent.repo.write("big.py", LONG)
    agent.repo.add("A quirk", "--evidence", "big.py:L400-L410")
    calls = ({"file_path": agent.repo / "big.py", "offset": first, "limit": 50} for first in (1, 390))
    assert [FIX in agent.fire("write", tool_name="Read", tool_input=one).text for one in calls] == [
        False,
        True,
    ]


def test_a_prompt_that_refers_to_the_instructions_brings_no_record_about_them(agent):
    agent.repo.write("AGENTS.md", "Be brief.\n")
    fill(agent.repo, 19)
    agent.repo.add("The generator overwrites its section", apply="Leave the top of AGENTS.md alone.")
    assert "Leave the top" not in agent.prompt("rename the footer's colours, as AGENTS.md says").text
    assert "Leave the top" in agent.edit("AGENTS.md").text
