"""The plain writes in a Python script: calls whose paths follow from the script's own text."""

from __future__ import annotations

import ast
import warnings

from kbhooks.guard.programs.builtins import change_folder
from kbhooks.guard.scripts.effects import effects_table, note_call
from kbhooks.guard.scripts.python_library import PathText, Value, text_of
from kbhooks.guard.scripts.python_values import Values
from kbhooks.guard.shell.reading import SOME_NAME, UNKNOWN, is_known
from kbhooks.guard.shell.state import Shell

_FUNCTIONS = effects_table(
    opens="open os.open io.open codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile",
    creates="os.chmod os.truncate os.utime numpy.save numpy.savetxt",
    removes="os.remove os.unlink os.rmdir os.removedirs shutil.rmtree",
    makes="os.mkdir os.makedirs",
    copies="shutil.copy shutil.copy2 shutil.copyfile shutil.copytree urllib.request.urlretrieve",
    moves="os.rename os.renames os.replace shutil.move",
    links="os.symlink os.link",
    runs="os.system os.popen",
    enters="os.chdir contextlib.chdir",
)
# The path is the object itself.
_PATH_METHODS = effects_table(
    opens="open",
    creates="write_text write_bytes touch chmod symlink_to hardlink_to",
    removes="unlink rmdir",
    makes="mkdir",
    moves="rename replace",
)
# The path is the first argument.
_OTHER_METHODS = effects_table(
    creates="to_csv to_json to_excel to_parquet to_pickle savefig", fills="extractall"
)
_KEYWORDS = ("file", "path", "name", "src", "dst", "target", "extract_dir", "mode", "args")


def read_python(shell: Shell, source: str, arguments: list[str]) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Where the shell put something unknown outside a string, a name keeps the script readable.
            tree = ast.parse(source.replace(UNKNOWN, "_UNKNOWN_").replace(SOME_NAME, "_SOME_NAME_"))
    except (SyntaxError, ValueError, MemoryError):
        return
    _Script(shell, arguments).follow(tree.body)


class _Script(Values):
    def __init__(self, shell: Shell, arguments: list[str]) -> None:
        super().__init__(shell, arguments)
        self._functions: dict[str, ast.FunctionDef] = {}

    def follow(self, statements: list[ast.stmt]) -> bool:
        """False if the statements surely end in a `continue`, `break` or `return`."""
        for statement in statements:
            if isinstance(statement, ast.If):
                holds = self.value(statement.test)
                ways = (
                    [statement.body, statement.orelse]
                    if holds is None
                    else [statement.body if holds else statement.orelse]
                )
                if True not in [self.follow(way) for way in ways]:
                    return False
            else:
                self._statement(statement)
            if isinstance(statement, ast.Continue | ast.Break | ast.Return):
                return False
        return True

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Import(names):
                self.imports.update({name.asname: name.name for name in names if name.asname})
            case ast.ImportFrom(module, names):
                self.imports.update({name.asname or name.name: f"{module}.{name.name}" for name in names})
            case ast.FunctionDef(name):
                self._functions[name] = node
            case ast.Assign(targets, value):
                self.bind(targets[0], self.value(value))
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.bind(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                self.bind(target, self.value(ast.BinOp(target, operator, value)))
            case ast.Expr(value):
                self.value(value)
            case ast.Return(ast.expr() as value):
                returned = self.value(value)
                self.names["return"] = UNKNOWN if "return" in self.names else returned
            case _:
                self._block(node)

    def _block(self, node: ast.stmt) -> None:
        match node:
            case ast.For(target, source, body):
                for item in self.items(source):
                    self.bind(target, item)
                    self.follow(body)
                    if not self.shell.run.has_time():
                        break
            case ast.With(items, body):
                outside = self.shell.cwd
                for entered in items:
                    self.bind(entered.optional_vars, self.value(entered.context_expr))
                moved = self.shell.cwd != outside
                self.follow(body)
                self.shell.cwd = outside if moved else self.shell.cwd
            case ast.Try(body, _, orelse, finalbody):
                self.follow([*body, *orelse, *finalbody])
            case ast.While(_, body):
                self.follow(body)

    def called(self, name: str, owner: Value, given: list[Value], named: dict[str, Value]) -> Value | None:
        method = name.rpartition(".")[2]
        given = given + [named[key] for key in _KEYWORDS if key in named]
        if name in self._functions:
            return self._call_own(name, given, named)
        if name == "shutil.make_archive" and given:
            self._note("creates", [f"{text_of(given[0])}.{SOME_NAME}"], named)
        elif name == "shutil.unpack_archive":
            self._note("fills", given[1:], named)
        elif name.startswith("subprocess.") and given:
            self._run(given[0], named)
        elif name in ("fileinput.input", "fileinput.FileInput"):
            files = named.get("files") or (given or [UNKNOWN])[0]
            for file in (files if isinstance(files, list) else [files]) if named.get("inplace") else ():
                note_call(self.shell, "creates", [text_of(file)], "python")
        elif isinstance(owner, PathText):
            self._note(_PATH_METHODS.get(method, ""), [owner, *given], named)
        else:
            self._note(_FUNCTIONS.get(name) or _OTHER_METHODS.get(method, ""), given, named)
        return None

    def _note(self, effect: str, given: list[Value], named: dict[str, Value]) -> None:
        if effect == "removes" and (named.get("missing_ok") or named.get("ignore_errors")):
            effect = "clears"
        note_call(
            self.shell,
            effect,
            [text_of(value) for value in given] or (["."] if effect == "fills" else []),
            "python",
        )

    def _run(self, command: Value, named: dict[str, Value]) -> None:
        shell = self.shell.fork()
        if "cwd" in named:
            change_folder(shell, text_of(named["cwd"]))
        if isinstance(command, list):
            shell.run_program([text_of(word) for word in command])
        elif is_known(text_of(command)[:1]):
            shell.run_text(text_of(command))

    def _call_own(self, name: str, given: list[Value], named: dict[str, Value]) -> Value:
        function, outer = self._functions.pop(name), self.names
        self.shell.run.spend(1, len(outer))
        parameters = [argument.arg for argument in function.args.args]
        self.names = (
            outer | dict.fromkeys(parameters, UNKNOWN) | dict(zip(parameters, given, strict=False)) | named
        )
        self.follow(function.body)
        # With one `return` at its end, there is no doubt about what a function gives.
        returned = self.names.get("return", UNKNOWN) if isinstance(function.body[-1], ast.Return) else UNKNOWN
        self._functions[name], self.names = function, outer
        return returned
