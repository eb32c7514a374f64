"""Reading one program's arguments by its row in programs.yaml, or in the config's `guard.programs`."""

from __future__ import annotations

import os

from kbhooks.guard.calls import CREATES, EDITS, FILLS, MAKES, REMOVES, UNKNOWN, shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.guard.shell import Run, Shell, Status

    Row = dict[str, list[str]]

TABLE = os.path.join(os.path.dirname(__file__), "programs.yaml")
EFFECTS = (EDITS, CREATES, REMOVES, MAKES, FILLS)
OPERANDS = {
    "all": slice(None),
    "first": slice(1),
    "second": slice(1, 2),
    "rest": slice(1, None),
    "last": slice(-1, None),
    "none": slice(0),
}
# Names that YAML would need quotes for.
_SPELLED = {"[": "test", "[[": "test", ":": "true", ".": "source"}
# BSD's `sed -i .bak` takes its suffix as a word of its own.
_BACKUP_SUFFIXES = (".bak", ".backup", ".orig", ".old", ".tmp", "~")
_MOST_SHORT_FLAGS = 32
_UNLISTED = {"blind": ["yes"]}


class Call:
    """One program about to run, with its arguments sorted into flags and operands."""

    def __init__(self, shell: Shell, name: str, row: Row, arguments: list[str]) -> None:
        self.shell = shell
        self.name = name
        self.row = row
        # What follows the program's name and its subcommands.
        self.arguments = arguments
        self.flags: dict[str, list[str]] = {}
        self.operands: list[str] = []
        # Operands that follow a flag which the row does not know, and so may be its value.
        self.doubtful: set[str] = set()

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]

    def write(self, word: str, how: str) -> None:
        self.shell.write(word, how, self.name)

    def scan(self, stop_at_operand: bool) -> list[str]:
        """Sort the arguments. If told to stop, give back the first operand and all that follows it."""
        known = {word for words in self.row.values() for word in words}
        takes_value = {*self.row.get("values", ())}
        for key in (*EFFECTS, "reads", "chdir", "script"):
            takes_value.update(self.row.get(key, ()))
        waiting = self.arguments[::-1]
        unsure = False
        while waiting:
            word = waiting.pop()
            if word == "--":
                break
            if len(word) > 1 and (word[0] == "-" or (word[0] == "+" and word in known)):
                unsure = self._flag(word, waiting, known, takes_value) not in known
            elif stop_at_operand:
                waiting.append(word)
                break
            else:
                self.operands.append(word)
                if unsure:
                    self.doubtful.add(word)
                unsure = False
        if not stop_at_operand:
            self.operands += waiting[::-1]
        return waiting[::-1]

    def _flag(self, word: str, waiting: list[str], known: set[str], takes_value: set[str]) -> str:
        flag, attached, value = word.partition("=")
        if flag not in known and word[1] != "-":
            # Short flags run together, up to one that takes the rest as its value.
            for at in range(1, min(len(word), _MOST_SHORT_FLAGS)):
                flag, attached, value = f"-{word[at]}", "", word[at + 1 :]
                self.flags.setdefault(flag, [])
                if flag in takes_value or flag in self.row.get("suffix", ()):
                    attached = value[:1]
                    break
            else:
                self.shell.run.allows(len(word) <= _MOST_SHORT_FLAGS)
        elif attached:
            self.flags[word] = []
        values = self.flags.setdefault(flag, [])
        if attached:
            values.append(value)
        elif waiting and (flag in takes_value or (word == "-i" and waiting[-1] in _BACKUP_SUFFIXES)):
            values.append(waiting.pop())
        return flag


def run_program(shell: Shell, words: list[str]) -> Status:
    if not words:
        return None
    run, reading = shell.run, shell.run.reading
    run.spend(len(words))
    run.descend(1)
    around = run.enter("program")
    folder, _, name = words[0].rpartition("/")
    place, own_before = len(reading.commands), len(reading.own_commands)
    interpreter = _interpreter(shell, words[0]) if folder and run.files else []
    if interpreter:
        run.ran.relays = True
        status = run_program(shell, [*interpreter, *words])
    else:
        status = _follow(_find(shell, folder, name, words[1:]))
    # A wrapper around nothing but kbhooks is left out with it, so that no rule can block kbhooks.
    if len(reading.commands) > place or len(reading.own_commands) == own_before:
        run.ran.words = [shown(word) for word in (name, *words[1:])]
        reading.commands.insert(place, run.ran.words)
    else:
        run.ran.inner = []
    run.ran = around
    run.descend(-1)
    return status


def row_of(run: Run, name: str) -> Row | None:
    entry = run.programs.get(name, name)
    return entry if isinstance(entry, dict) else built_in_row(_table(run), entry)


def built_in_row(table: str, name: str) -> Row | None:
    """Each row is one line of simple YAML, so a hook finds it without parsing the rest."""
    start = table.find(f"\n{name}: ") if len(name) < 64 else -1
    if start < 0:
        return None
    entry = table[start + len(name) + 3 : table.index("\n", start + 1)]
    if entry[0] != "{":
        return built_in_row(table, entry)
    fields = (field.partition(": ") for field in entry[1:-1].split(", ") if field)
    return {key: value.split() for key, _, value in fields}


def _interpreter(shell: Shell, word: str) -> list[str]:
    """What runs a script that this same command wrote."""
    text = shell.run.files.get(os.path.normpath(shell.path(word) or UNKNOWN))
    if text is None:
        return []
    return text[2:256].partition("\n")[0].split() if text.startswith("#!") else ["sh"]


def _table(run: Run) -> str:
    if not run.table:
        with open(TABLE, "rb") as file:
            run.table = file.read().decode().replace("\r", "")
    return run.table


def _find(shell: Shell, folder: str, name: str, arguments: list[str]) -> Call:
    """The call, with the row of the innermost subcommand that has one."""
    run = shell.run
    name = _SPELLED.get(name, name).partition("@")[0].partition("==")[0].removesuffix(".exe")
    if name.startswith(("python", "pypy")):
        name = name.rstrip("0123456789.")
    row = row_of(run, name)
    # ./scripts/install is the project's own script, not the system's program of that name.
    if folder and not folder.endswith(("bin", "Scripts")) and name not in ("kbhooks", *run.programs):
        row = None
    call = Call(shell, name, _UNLISTED if row is None else row, arguments)
    while f"\n{call.name} " in _table(run) or any(key.startswith(call.name + " ") for key in run.programs):
        probe = Call(shell, call.name, call.row, call.arguments)
        rest = probe.scan(stop_at_operand=True)
        if not rest or (row := row_of(run, f"{call.name} {rest[0]}")) is None:
            break
        call = Call(_moved(probe, call.shell), f"{call.name} {rest[0]}", row, rest[1:])
        inherited = (flag for flag in probe.flags if flag.startswith("--"))
        call.flags = {flag: probe.flags[flag] for flag in inherited if flag not in probe.row.get("chdir", ())}
    return call


def _moved(call: Call, shell: Shell) -> Shell:
    """The shell in the folder that a flag such as `git -C` names."""
    for folder in call.values(*call.row.get("chdir", ())):
        shell = shell.fork()
        shell.cwd = shell.path(folder or ".") or UNKNOWN
    return shell


def _follow(call: Call) -> Status:
    row = call.row
    wraps = "runs" in row or "stops" in row
    rest = call.scan(stop_at_operand=wraps) if "raw" not in row else []
    # `cargo fmt -- --check` hands its flag on as an operand.
    if call.has("--help", "--version", *row.get("unless", ())) or "--check" in call.operands:
        call.shell.stdout.append(UNKNOWN)
        return None
    shell = call.shell = _moved(call, call.shell)
    if wraps:
        call.operands = rest
    detaches = row.get("detaches", [])
    shell.run.ran.relays = (
        ("runs" in row or "relays" in row) and detaches != ["yes"] and not call.has(*detaches)
    )
    if "blind" in row:
        shell.run.reading.blind = True
    if "script" in row and not call.has(*row["script"]):
        call.flags["script"] = [word for word in call.operands if word][:1]
        call.operands = [word for word in call.operands if word][1:]
    texts = [shell.read(word) for word in _selected(call, "reads") if word != "-"]
    if not row.keys().isdisjoint(EFFECTS):
        from kbhooks.guard.effects import note_effects

        note_effects(call, {effect: _selected(call, effect) for effect in row if effect in EFFECTS})
    if "runs" in row:
        return run_program(shell, rest[int(row["runs"][0]) :])
    status = _special(row["special"][0], call) if "special" in row else None
    if "prints" in row:
        # Worked out only if another command takes its arguments from this one.
        call.shell = shell.fork()
        shell.stdout.append(lambda: str(_special(row["prints"][0], call)))
    elif "passes" in row:
        shell.pass_on([*texts] or shell.stdin)
    elif "special" not in row:
        shell.stdout.append(UNKNOWN)
    return status


def _selected(call: Call, key: str) -> list[str]:
    words = []
    for selector in call.row.get(key, ()):
        words += call.operands[OPERANDS[selector]] if selector in OPERANDS else call.values(selector)
    return words


def _special(place: str, call: Call) -> Status:
    module, _, function = place.partition(".")
    found = getattr(__import__(f"kbhooks.guard.special.{module}", fromlist=[function]), function)
    return found(call)  # type: ignore[no-any-return]
