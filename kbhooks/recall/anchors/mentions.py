"""The anchors in a record or a prompt. The lists of words are model-written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from kbhooks.core.globs import choices
from kbhooks.recall.anchors.keys import (
    COMMAND,
    FILE,
    FILE_NAME,
    IDENTIFIER,
    LEADING,
    NAME_START,
    PASSING,
    START_CHARS,
    SUFFIX,
    command_key,
    identifier_keys,
    is_compound,
    path_keys,
)
from kbhooks.recall.lexicon import STOP_WORDS, TELLING, general_weight
from kbhooks.recall.terms import Analyzer
from kbhooks.records.parts import paths_in
from kbhooks.records.record import Record
from kbhooks.runtimes.registry import INSTRUCTION_FILES

_MOST_PASSING = 60
_SHORTEST_NAME = 4
_LONGEST_SPAN = 200
_IN_ARGUMENTS = str.maketrans("", "", "-_./:@")
_BEFORE_COMMANDS = ("run", "runs", "running", "ran", "$", "❯", ">")

# Programs that are known as such outside backticks too. Those of the first list do one job.
_TOOLS = frozenset(
    """
    ansible-playbook autoflake ctest cypress dropdb flake8 flyway gofmt isort jest liquibase mocha mongodump
    mypy mysqldump nox phpunit pg_dump pg_restore psql pylint pyright pytest rspec rsync rubocop tox twine
    """.split()  # noqa: SIM905
)
_WITH_SUBCOMMANDS = frozenset(
    """
    alembic apt aws az bazel biome brew bun bundle cargo cdk cmake composer conda dbt deno django-admin
    docker docker-compose dotnet drizzle-kit eslint flask flutter fly gcloud gem gh git go golangci-lint
    gradle helm heroku just kubectl make manage.py mise mix mvn next npm npx nx pip playwright pnpm pod
    podman poetry pre-commit prettier prisma pulumi rails rake ruff sbt sed supabase swift systemctl task
    terraform tsc turbo uv vercel vite vitest wrangler yarn
    """.split()  # noqa: SIM905
)
# Subcommands that say nothing without the next word.
_RELAYS = ("run", "exec", "compose", "pr", "mod", "pip", "migrate", "db")
_ROUTINE = frozenset(
    """
    add branch build check checkout ci commit dev diff fetch fmt format install lint log pr pull push run
    show start status test tidy type-check typecheck vet view mod . ./... --cached --noEmit --oneline
    --short --stat --staged -m -n -q -v
    """.split()  # noqa: SIM905
)
# Any long note has such commands.
_PLUMBING = frozenset("awk cat cd cp curl echo find gh git grep jq ls mkdir mv rg rm sed".split())  # noqa: SIM905
# Spelled like identifiers.
_BRANDS = frozenset(
    """
    CircleCI ChatGPT DevOps DynamoDB ESLint FastAPI GitHub GitLab GraphQL JavaScript JSON-RPC MariaDB
    MongoDB MySQL NumPy OAuth OpenAI OpenAPI OpenSSL PostgreSQL PowerShell PyPI PyTorch SQLAlchemy SQLite
    TypeScript VSCode WebSocket YouTube gRPC iOS iPhone macOS
    """.split()  # noqa: SIM905
)


def anchors_of(record: Record, analyzer: Analyzer) -> dict[str, str]:
    """Each key with its kind. The further from the title a thing is named, the rarer it has to be."""
    is_short = record.is_short
    in_body = [FILE + path for path in record.named_paths]
    in_body += _keys_in(record.body) if is_short else _keys_in_backticks(record.body)
    rare = [key for key in dict.fromkeys(in_body) if _is_rare(key, analyzer, is_short)]
    anchors = dict.fromkeys(rare[:_MOST_PASSING], LEADING if is_short else PASSING)
    in_head = [FILE + path for path in paths_in(" ".join([record.head, *record.stated_sources]))]
    in_head += [key for key in _keys_in(record.head) if is_short or not _is_routine(key)]
    anchors |= dict.fromkeys([*in_head, *_keys_in_backticks(record.title)], LEADING)
    # A prompt often gives a file's name alone.
    files = (key for key, kind in anchors.items() if kind == LEADING and key.startswith(FILE) and "/" in key)
    names = [key.rpartition("/")[2] for key in files]
    return anchors | {FILE_NAME + name: LEADING for name in names if "." in name}


def glob_keys(record: Record) -> Iterator[str]:
    """For each glob, a key that every file has which it matches. One such as `**/*` tells nothing."""
    for glob in (choice for one in record.globs if one[0] != "!" for choice in choices(one)):
        parts = [part for part in glob.split("/") if part not in ("", ".")]
        if names := [part for part in parts if "*" not in part and "?" not in part]:
            yield FILE + names[-1]
        elif suffix := re.search(r"\.([^.*?/]+)$", glob):
            yield SUFFIX + suffix[1]
        elif parts and re.match(f"[^*?]{{{START_CHARS}}}", parts[-1]):
            yield NAME_START + parts[-1][:START_CHARS]


def prompt_keys(prompt: str) -> list[str]:
    # Any plan refers to the agents' own instructions.
    paths = [path for path in paths_in(prompt) if not path.endswith(INSTRUCTION_FILES)][:_MOST_PASSING]
    names = [FILE_NAME + path for path in paths if "/" not in path]
    others = [key for key in _keys_in(prompt, _BEFORE_COMMANDS) if not _is_routine(key)]
    return [*(key for path in paths for key in path_keys(path.lstrip("/"))), *names, *others]


def _keys_in(text: str, only_after: tuple[str, ...] = ()) -> list[str]:
    """The identifiers and commands. Where `make sure` must not pass for one, give the words before them."""
    words = text.replace("`", " ").split()
    # The parts of a path are no identifiers.
    names = identifier_keys(" ".join([word for word in words if "/" not in word]).replace("(s)", "").encode())
    keys = [key for key in sorted(names) if _is_name(key.removeprefix(IDENTIFIER))]
    for at, word in enumerate(words):
        if only_after and at and words[at - 1].lower() not in only_after:
            continue
        if (program := word.strip("(.,:;'\"").lower()) in _TOOLS:
            keys.append(command_key(program, []))
        elif (
            program in _WITH_SUBCOMMANDS
            and word[-1].isalpha()
            and (rest := _arguments(words[at + 1 : at + 5]))
        ):
            keys.append(command_key(program, rest))
    return keys + _keys_in_backticks(text)


def _arguments(words: list[str]) -> list[str]:
    """Of a command in running text: its subcommand, and the flags that follow."""
    taken: list[str] = []
    for word in words:
        bare = word.rstrip(".,:;)'\"")
        is_subcommand = (not taken or taken[-1] in _RELAYS) and bare[:1].islower()
        if not (bare.startswith("-") and bare.strip("-")) and not is_subcommand:
            break
        taken.append(bare)
        if bare != word:
            break
    return [] if taken and taken[0] in STOP_WORDS and taken[0] not in ("up", "down", "get") else taken


def _keys_in_backticks(text: str) -> list[str]:
    lines = (line for line in text.split("\n") if "`" in line)
    spans = dict.fromkeys(
        span for line in lines for span in line.split("`")[1::2] if len(span) < _LONGEST_SPAN
    )
    return [key for span in spans for key in _keys_of_span(span)]


def _keys_of_span(span: str) -> Iterator[str]:
    name, is_call, _ = span.partition("(")
    if name.replace(".", "").isidentifier():
        yield from (key for key in sorted(identifier_keys(f"{name}{is_call}".encode())) if _is_name(key[2:]))
    elif " " in span:
        from kbhooks.records.command_patterns import Spelling

        words = span.removeprefix("$ ").split()
        while words and words[0].partition("=")[0].isupper():
            del words[0]
        # Up to a placeholder, a quotation or the end of the first command.
        words = list(takewhile(lambda word: _is_literal(word.partition("=")[0]), words))
        if len(words) > 1:
            program, *arguments = Spelling(words).forms[-1].line.split(" ")
            yield command_key(program, arguments)


def _is_literal(word: str) -> bool:
    """Upper case marks a placeholder, but for a flag."""
    bare = word.translate(_IN_ARGUMENTS)
    return bare.isalnum() and (word[0] == "-" or bare == bare.lower())


def _is_name(word: str) -> bool:
    is_plural = word[:-1].isupper() and word[-1] == "s"
    return (
        len(word) >= _SHORTEST_NAME
        and word.replace(".", "").isidentifier()
        and word not in _BRANDS
        and not is_plural
    )


def _is_routine(key: str) -> bool:
    """Whether it is a command that most sessions run."""
    arguments = key.split(" ")[1:]
    return key.startswith(COMMAND) and _ROUTINE.issuperset(one.partition(":")[0] for one in arguments)


def _is_rare(key: str, analyzer: Analyzer, in_short_note: bool) -> bool:
    named = key[2:]
    if key.startswith(COMMAND):
        program, *arguments = named.split(" ")
        return not _is_routine(key) and (in_short_note or (program not in _PLUMBING and len(arguments) > 1))
    if key.startswith(FILE) and (in_short_note or "/" in named):
        return True
    if key.startswith(IDENTIFIER) and (is_compound(named) or not in_short_note):
        return is_compound(named)
    return any(general_weight(term) == TELLING for term in analyzer.terms(named.partition(".")[0]).split())
