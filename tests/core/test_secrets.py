import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.secret_rates import cases, harmless
from kbhooks.core.secrets.scanner import find_secrets, mask_fields, mask_secrets, masked_line
from kbhooks.records.write import note_text


def noise(length):
    return ("q7Zr2LmV9cTb4KwN8hYd" * 10)[:length]


SECRETS = [
    ("Anthropic key", "key {}", "sk-" + "ant-api03-" + noise(40) + "_-" + noise(51) + "AA"),
    ("OpenAI key", "OPENAI_API_KEY={}", "sk-" + "proj-" + noise(74) + "T3Blbk" + "FJ" + noise(74)),
    ("OpenAI key", "use {}.", "sk-" + noise(48)),
    ("GitHub token", "gh auth login {}", "gh" + "p_" + noise(36)),
    ("GitHub token", "`{}`", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "{}", "gl" + "pat-" + noise(20)),
    ("AWS access key", "id {}", "AK" + "IA" + noise(16).upper()),
    ("secret value", "aws_secret_access_key = {}", noise(13) + "/" + noise(26)),
    ("Slack token", "{}", "xo" + "xb-1234567890-1234567890123-" + noise(24)),
    ("Slack token", "{}", "https://hooks." + "slack.com/services/T0123/B0456/" + noise(24)),
    ("Stripe key", "{}", "sk_" + "live_" + noise(99)),
    ("Google API key", "{}", "AI" + "za" + noise(35)),
    ("npm token", "{}", "np" + "m_" + noise(36)),
    ("Hugging Face token", "{}", "h" + "f_" + noise(34)),
    ("JSON web token", "{}", "ey" + "J" + noise(17) + ".ey" + "J" + noise(30) + "." + noise(43)),
    ("password in a URL", "postgres://app:{}@db.internal/app", "tr0ub" + "4dor"),
    ("password in a URL", "redis://:{}@cache:6379", "correcthorse"),
    ("bearer token", "curl -H 'Authorization: Bearer {}'", noise(32)),
    ("basic authorization", "Authorization: Basic {}", noise(24)),
    ("password", 'password = "{}"', "correcthorse"),
    ("password", "DB_PASSWORD={}", "hunter" + "2!"),
    ("password", "The password is {}.", "Tr0ub" + "4dor"),
    ("password", '{{"password": "{}"}}', "s3cr3t" + "-Value"),
    ("password", "MYSQL_PWD={} mysql", "correcthorse"),
    ("password in a command", "psql --password {} app", "hunter" + "2"),
    ("password in a command", "mysql -u root -p{} app", "hunter" + "2"),
    ("password in a command", "sshpass -p '{}' ssh host", "hunter" + "2"),
    ("password in a command", "curl -sS -u deploy:{} https://host/", "hunter" + "2"),
    ("secret value", "deploy --token {}", noise(24)),
    ("secret value", "İİİİ 密钥 api_key: {}", "0123abcd" * 4),
]


@pytest.mark.parametrize(("kind", "setting", "secret"), SECRETS, ids=[row[0] for row in SECRETS])
def test_a_credential_is_found_and_masked_whole(kind, setting, secret):
    text = "First line\n\n" + setting.format(secret) + "\nLast line"
    assert find_secrets(text) == [(3, kind)]
    assert mask_secrets(text) == text.replace(secret, "[masked]")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        'evidence:\n- {at: "src/token.py:L1-L2", hash: "3f786850e387550f"}',
        'proof: {command: pytest, seal: "3f786850e387550fdab836ed7e6dc881"}',
        "idempotency_token: 123e4567-e89b-42d3-a456-426614174000",
        "export OPENAI_API_KEY=sk-...",
        "GITHUB_TOKEN=gh" + "p_" + "x" * 36,
        "ANTHROPIC_API_KEY=sk-" + "ant-your-key-goes-right-here",
        "Authorization: Bearer $TOKEN or Bearer <token>",
        "Bearer authentication-with-refresh is the default",
        "postgres://user:password@localhost/db and https://app:${DB_PASS}@host",
        "postgres://postgres:postgres@localhost:5432/test",
        "http://localhost:8080/users/@me",
        "password = os.environ['DB_PASSWORD']",
        "password: str | None = None",
        "password=settings.database_password",
        "The password is stored in the vault. Password: required.",
        "The password is base64-encoded.",
        "The --password option is needed, as in mysql -u root -p app or curl -u user:$TOKEN.",
        "The token 9fceb02d0ae598e95dc970b74767f19372d61af8 is a commit.",
        "POSTGRES_PASSWORD=mysecretpassword",
        "--- PASS: TestLogin_V2 (0.00s)\n    --- PASS: TestLogin/case#01 (0.00s)",
        "With ldapsearch, -w authenticates the user. password: ask the team lead",
        "token = serializer.dumps_v2_with_salt(user)",
        "A key file starts with -----BEGIN RSA " + "PRIVATE KEY----- and must stay out of Git.",
        "task-runner-configuration-for-the-build-pipeline and disk-usage",
    ],
)
def test_hashes_placeholders_and_code_are_no_secrets(text):
    assert find_secrets(text) == []
    assert mask_secrets(text) == text


@pytest.mark.parametrize("name", ["RSA ", "OPENSSH ", "ENCRYPTED ", ""])
@pytest.mark.parametrize("is_cut_off", [False, True])
def test_a_private_key_is_masked_to_its_end(name, is_cut_off):
    end = "" if is_cut_off else f"\n-----END {name}PRIVATE KEY-----"
    text = f"-----BEGIN {name}PRIVATE KEY-----" + f"\n{noise(64)}" * 30 + end + "\nAfter it."
    assert find_secrets(text) == [(1, "private key")]
    assert mask_secrets(text) == "-----[masked]\nAfter it."


@given(st.text(), st.integers(0, 600), st.sampled_from(SECRETS))
def test_a_secret_is_found_wherever_it_stands(before, padding, row):
    _, setting, secret = row
    decoys = ("token key password sk- :// " * 30)[:padding]
    assert secret not in mask_secrets(f"{before}\n{decoys}\n{setting.format(secret)}")


CASES = [case for batch in ("first", "second", "third") for case in cases(batch)]
HARMLESS = harmless("harmless-first") + harmless("harmless-second")


@pytest.mark.parametrize(("batch", "least"), [("first", 0.99), ("second", 0.93), ("third", 0.93)])
def test_the_forms_that_people_paste_are_caught(batch, least):
    drawn = [case for seed in range(10) for case in cases(batch, seed)]
    assert sum(case.is_caught() for case in drawn) >= least * len(drawn)


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("PGPASSWORD={} psql shop", "amberottermeadow"),
        ("export SMTP_PASSWORD='{}'", "Wa1nut(7)z"),
        ("psql 'postgres://shop:{}@db/shop'", "Qm4(t@8Lw2"),
        ("SECRET_KEY='{}'", "p#7y!c2@n5&d8^e3*j6-b4+h9=u1"),
        ("FLY_API_KEY={}", "0b7e41c2-93fa-4d15-8e60-5a2c7d9f3b18"),
        ("docker login -u bot \\\n  -p {} quay.io", noise(20)),
        ("Server=db;Password={};Encrypt=True", "Otter;77"),
        ("host: db password: {} port: 5432", "sunflower"),
        ("password={}", noise(200) * 3),
        ("db:\n  passphrase: {}\r\n  port: 1", "amber otter meadow quilt"),
        ("SMTP_PASS={}", "qzvk mtrw plxd hbnc"),
        ("ldapsearch -w {} -b dc=shop", "amberotterfox"),
        ("vault login {}", "s." + noise(24)),
    ],
)
def test_exactly_the_value_is_masked(setting, secret):
    assert mask_secrets(setting.format(secret)) == setting.format("[masked]")


@pytest.mark.parametrize("text", HARMLESS)
def test_naming_a_secret_is_harmless_as_given_and_as_stored(text):
    assert find_secrets(text) == []
    assert find_secrets(note_text({"title": text, "summary": text, "tags": ["a"]}, text)) == []


@given(
    st.lists(st.sampled_from([case.text for case in CASES] + HARMLESS), max_size=4),
    st.sampled_from(["\n", " ", "; ", "\r\n", ". "]),
)
def test_masking_twice_changes_nothing(texts, between):
    masked = mask_secrets(between.join(texts))
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "unit", ["key=", 'password="', "mysql ", "://a:", "eyJ", "BEGIN PRIVATE KEY ", "echo ", "a"]
)
def test_a_secret_is_found_after_a_long_line_of_hints(unit):
    line = unit * (200_000 // len(unit))
    assert mask_secrets(f"{line}\nDB_PASSWORD=sunflower").endswith("\nDB_PASSWORD=[masked]")


def test_a_key_is_masked_without_its_first_line_and_line_by_line():
    material = ["MIIEvQ" + "IBADAN" + noise(52), noise(64), noise(10) + "=="]
    assert mask_secrets("Use " + " ".join(material) + " here.") == "Use [masked] here."


def test_fields_and_lines_are_masked_before_they_are_escaped_or_cut():
    fields = {"rows": [('password: "sunflower"', 1, None)]}
    assert mask_fields(fields) == {"rows": [['password: "[masked]"', 1, None]]}
    assert masked_line("Push with\ngh" + f"p_{noise(36)} today", 30) == "Push with [masked] today"
