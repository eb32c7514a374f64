import pytest

from kbhooks.install.offers.proposals import proposed_start
from kbhooks.project.collectors import missing_exclusions

NODE = '{"dependencies": {"ms": "2"}}'
PYPROJECT = '[project]\nname = "app"\n[project.optional-dependencies]\ntest = []\ngpu = []\n'
VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install"


def write(repo, files):
    for name, text in files.items():
        repo.write(name, text)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"uv.lock": "", "requirements.txt": ""}, "uv sync --frozen"),
        (
            {"uv.lock": "", "pyproject.toml": f"\ufeff{PYPROJECT}[dependency-groups]\r\ntests = []\r\n"},
            "uv sync --frozen --extra test --group tests",
        ),
        ({"pyproject.toml": PYPROJECT}, f"{VENV} -e '.[test]'"),
        (
            {"requirements.txt": "", "requirements/dev.txt": ""},
            f"{VENV} -r requirements.txt -r requirements/dev.txt",
        ),
        ({"pyproject.toml": "[tool.ruff]\n", "docs/requirements.txt": "", "environment.yml": "a: b"}, None),
        ({"pyproject.toml": PYPROJECT, "requirements.txt": ""}, f"{VENV} -r requirements.txt"),
        ({"pyproject.toml": "[", "package.json": "[]"}, None),
        ({"package.json": NODE, "package-lock.json": ""}, "npm ci"),
        (
            {"package.json": NODE, "package-lock.json": "", ".gitignore": "*-lock.json"},
            "npm install --no-package-lock",
        ),
        ({"pnpm-lock.yaml": "", "packages/ui/package.json": NODE}, "pnpm install --frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "__metadata:\r\n"}, "yarn install --immutable"),
        ({"bun.lockb": "", "yarn.lock": ""}, "bun install --frozen-lockfile"),
        ({"Cargo.lock": "", "go.mod": ""}, "cargo fetch --locked && go mod download"),
        (
            {"backend/uv.lock": "", "front end/package-lock.json": "", "build/uv.lock": ""},
            "(cd backend && uv sync --frozen) && (cd 'front end' && npm ci)",
        ),
    ],
)
def test_the_set_up_is_read_from_the_files(repo, files, command):
    write(repo, files)
    assert proposed_start(repo.project).get("start.setup") == command


def test_local_settings_and_large_data_are_proposed_unless_the_config_has_spoken(repo):
    repo.write(
        ".gitignore", ".env*\n*.local.*\nnode_modules/\ndata/*\n!.gitkeep\nmodels/\nbuild/\ndatasets\n"
    )
    large = b"x" * (11 << 20)
    write(repo, {".env": "", "node_modules/x/.env.test": "", "models/small.bin": "", "build/big": large})
    write(repo, {".claude/settings.local.json": "", ".env.bak": ""})
    assert proposed_start(repo.project) == {}
    write(repo, {"config/app.local.yml": "", "data/.gitkeep": "", "data/a": large, "ml/datasets/b": large})
    assert proposed_start(repo.project) == {
        "start.copy": [".env", ".env.local", "config/app.local.yml"],
        "start.link": ["data", "ml/datasets"],
    }
    repo.configure("start:\n  copy: [.env, .env.local]\n  link: []\n")
    assert proposed_start(repo.project) == {}


VITEST, JEST = '{"devDependencies": {"vitest": "*"}}', '{"scripts": {"test": "jest"}}'


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"package.json": VITEST}, "write vitest.config.mjs"),
        (
            {"package.json": VITEST, "vite.config.ts": "coverage: { include: ['src/**'] }"},
            "add to vite.config.ts",
        ),
        ({"vitest.config.js": "include: ['**/*.test.js'], // .worktrees"}, "add to vitest.config.js"),
        ({"vitest.config.js": "include: ['src/**/*.test.js']"}, ""),
        ({"vitest.config.js": "exclude: ['**/.worktrees/**']"}, ""),
        ({"vite.config.js": "", "web/package.json": VITEST}, ""),
        ({"package.json": JEST}, "write jest.config.mjs"),
        ({"package.json": JEST[:-1] + ', "jest": {}}'}, "add to package.json, under jest"),
        ({"package.json": JEST[:-1] + ', "jest": {"roots": ["<rootDir>/src"]}}'}, ""),
        ({"package.json": JEST, ".kbhooks/config.yaml": "worktrees: ../trees"}, ""),
    ],
)
def test_a_runner_is_named_only_while_it_would_collect_the_worktrees(repo, files, fix):
    write(repo, files)
    assert "".join(said.partition(":")[0] for _, said in missing_exclusions(repo.project)) == fix
