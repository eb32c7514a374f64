import pytest

from kbhooks.signs.struggles import shown_command
from kbhooks.signs.tries import retries


@pytest.mark.parametrize(
    ("failed", "later", "is_retry"),
    [
        ("pytest -n2 2>&1 | tail", "DB=x pytest -p no:xdist", True),
        ("pytest tests/db/test_a.py::test_one", "cd app && uv run python -m pytest tests/db", True),
        ("go test ./internal/auth", "mise exec -- go test -race ./...", True),
        ("rtk bun run test", "bun run test", True),
        ("npm install", "pnpm install --frozen-lockfile", True),
        ("python scripts/seed.py", "python3.12 ./scripts/seed.py --force", True),
        ("git add . && git commit -m 'One'", "git -C . commit -m 'Two'", True),
        ("make build", "make -j 4 build", True),
        ("./gen.sh", "bash gen.sh", True),
        ("mise run lint", "mise run fmt", False),
        ("npm run build", "npm run test", False),
        ("docker compose up", "docker compose ps", False),
        ("pytest tests/test_a.py", "pytest tests/test_b.py", False),
        ("pytest", "pip install pytest", False),
        ("pytest", "which pytest && pytest --version", False),
        ("git add . && git commit -m One", "git add .", False),
        ("git commit -m One", "git commit --no-verify -m One", False),
        ("git commit -m One", "HUSKY=0 git commit -m One", False),
        ("make build", "make build || true", False),
        ("make build", "make build || echo skipped", False),
        ("make build", "make build >/dev/null 2>&1; echo $?", False),
        ("git push", "git status", False),
        ("python -c 'import yaml'", "python -c 'print(1)'", False),
        ("python -c 'import yaml'", "python -c 'import yaml'", True),
        ("python -c 'import yaml'", "uv run python -c 'import yaml'", True),
        ("python -", "python - <<END\nprint(1)\nEND", False),
        ("python -", "python3 - <<END\nprint(1)\nEND", True),
    ],
)
def test_a_retry_is_the_same_job_done_in_earnest(repo, failed, later, is_retry):
    assert retries(repo.project, failed, later, str(repo.path)) is is_retry


def test_a_command_is_kept_on_one_line_without_its_here_document():
    typed = "cd app &&\n  cat > a.txt <<'END'\nprivate words\nEND\nmake \\\n  test"
    assert shown_command(typed) == "cd app && cat > a.txt ; make test"
