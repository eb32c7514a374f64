from shlex import split

import pytest

from kbhooks.records.command_patterns import CommandPattern, Spelling

MIGRATIONS = [
    "python manage.py migrate",
    "/usr/bin/python3.12 -u -X dev manage.py migrate",
    "python3 -Wignore -Bu ./manage.py migrate",
    "python.exe backend/manage.py migrate",
    "./manage.py migrate",
]


def matches(text, command):
    pattern, spelling = CommandPattern(text), Spelling(split(command))
    found = pattern.matches(spelling)
    # Hooks try a pattern only where its literal is found.
    assert not found or pattern.literal() in spelling.text()
    return found


@pytest.mark.parametrize("pattern", MIGRATIONS)
def test_every_spelling_matches_every_other(pattern):
    assert [command for command in MIGRATIONS if not matches(pattern, f"{command} --fake")] == []
    assert not any(matches(pattern, command.replace("migrate", "check")) for command in MIGRATIONS)


@pytest.mark.parametrize(
    ("pattern", "same", "other"),
    [
        ("pip install*", "pip3.11 install a", "pipx install a"),
        ("pip3 install*", "pip install a", "pip2 install a"),
        ("pg_dump *", "pg_dump-16 app", "pg_dumpall"),
        ("pg_dump-16 app", "pg_dump app", "pg_dump-14 app"),
        ("terraform apply", "terraform_1.5.7 apply", "terraform-docs apply"),
        ("go test", "go1.22 test", "go2 test"),
        ("node x.js", "node18 --no-warnings -r dotenv/config x.js", "node --check x.js"),
        ("node scripts/index.js", "nodejs ./scripts/index.js", "node src/index.js"),
        ("./deploy.sh prod", "bash -euxo pipefail ./deploy.sh prod", "bash -n deploy.sh prod"),
        ("bash deploy.sh", "sh -x deploy.sh", "cat deploy.sh"),
        ("sh test", "bash -x test", "test -f a"),
        ("python -m pytest*", "pytest -q", "python -m pip"),
        ("python -m pip install", "python3.13t -I -mpip install a", "python -m pip list"),
        ("python2 -m pip *", "python2.7 -m pip list", "pip list"),
        ("python2 *", "python2.7 a.py", "python3 a.py"),
        ("python2*", "python2.7 a.py", "python a.py"),
        ("python3.1 *", "python3.1 a.py", "python3.12 a.py"),
        ("python3.8 *", "python3.8 a.py", "python3 a.py"),
        ("python3 *", "python a.py", "python2 a.py"),
        ('"python" *', "python a.py", "python3 a.py"),
        ("python -O *", "python3 -O a.py", "python a.py"),
        ("python -c *", "python3 -uc pass", "python a.py -c b"),
        ("python *.py", "python3 -u a.py", "./a.py"),
        ("npx prisma migrate reset", "npx -y prisma@5 migrate reset", "npx prisma migrate dev"),
        ("npx prisma@5 migrate", "npx prisma migrate", "npx prisma@6 migrate"),
        ("npx prisma@latest *", "npx -y prisma@latest migrate", "npx prisma migrate"),
        ("git push", "git.exe -C a --no-pager push", "git log push"),
        ("java -jar app.jar", "java -Xmx1g -cp lib -jar app.jar", "java -jar other.jar"),
        ("sha1sum *", "/bin/sha1sum a", "sha256sum a"),
        ("s3 rm*", "s3 rm a", "s5 rm a"),
        ("s rm*", "s rm a", "s3 rm a"),
        ("base64 -d", "base64 -d", "base32 -d"),
    ],
)
def test_a_pattern_matches_its_program_and_no_other(pattern, same, other):
    assert (matches(pattern, same), matches(pattern, other)) == (True, False)
