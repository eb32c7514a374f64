"""The plain writes in JavaScript, Ruby, Perl and PHP: calls to known functions with literal paths."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from kbhooks.guard.scripts.effects import effects_table, note_call
from kbhooks.guard.shell.lexer import unescape
from kbhooks.guard.shell.reading import UNKNOWN

if TYPE_CHECKING:
    from kbhooks.guard.shell.state import Shell

# JavaScript's are looked up by their last name, without `Sync`, since a module goes by any name there.
_FUNCTIONS = {
    "javascript": effects_table(
        opens="open",
        creates="writeFile appendFile createWriteStream truncate chmod "
        "writeTextFile outputFile writeJson Bun.write",
        removes="rm rmdir unlink Deno.remove",
        makes="mkdir ensureDir",
        copies="copyFile cp",
        moves="rename",
        links="symlink",
        runs="execSync child_process.exec",
        enters="process.chdir",
    ),
    "ruby": effects_table(
        opens="File.open File.new open CSV.open",
        creates="File.write File.binwrite IO.write File.truncate FileUtils.touch",
        removes="File.delete File.unlink Dir.rmdir Dir.delete FileUtils.rm FileUtils.rm_r FileUtils.rmdir",
        clears="FileUtils.rm_f FileUtils.rm_rf",
        makes="Dir.mkdir FileUtils.mkdir FileUtils.mkdir_p",
        copies="FileUtils.cp FileUtils.cp_r FileUtils.copy",
        moves="File.rename FileUtils.mv FileUtils.move",
        links="File.symlink FileUtils.ln_s FileUtils.ln_sf",
        runs="system",
        enters="Dir.chdir",
    ),
    "perl": effects_table(
        opens="open",
        creates="write_file",
        removes="unlink rmdir rmtree remove_tree",
        makes="mkdir make_path mkpath",
        copies="copy",
        moves="rename move",
        links="symlink",
        runs="system",
        enters="chdir",
    ),
    "php": effects_table(
        opens="fopen",
        creates="file_put_contents touch chmod",
        removes="unlink rmdir",
        makes="mkdir",
        copies="copy",
        moves="rename",
        links="symlink",
        runs="system exec shell_exec",
        enters="chdir",
    ),
}
_JOINS = ("path.join", "path.resolve", "join", "resolve", ".join", ".resolve", "File.join")
_HERE = ("process.cwd", "Dir.pwd", "getcwd")
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_COMMENTS = {"javascript": _COMMENT, "php": _COMMENT + r"|\#[^\n]*", "ruby": r"\#[^\n]*", "perl": r"\#[^\n]*"}
# A closing quote is optional, so that a missing one cannot make the scan start again.
_TOKEN = r"""(?sx) {comment}
    | (?:(?<=[(,=~])|(?<=[(,=~]\ ))/(?:[^/\\\n]|\\.)+/?
    | \bs/(?:[^/\\\n]|\\.)*/?(?:[^/\\\n]|\\.)*/?
    | ( "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*'? | `(?:[^`\\]|\\.)*`?
      | (?:(?<=\))\.)?\$?\w+(?:\.[A-Za-z_]\w*)* | [=!<>]=+ | => | \S | \n )"""
_INSERTED = re.compile(r"[$#]\{([^{}]{0,80})\}|(\$\w+)")
_ENDS = (";", "\n", "or", "do", "if", "unless", "for", "|", "{", "}", ")")
_LOOKAHEAD = 64


def read_script(shell: Shell, language: str, source: str, arguments: list[str]) -> None:
    # As one name, an argument of the script is looked up like any variable.
    source = re.sub(r"(?:process\.argv|ARGV|argv)\[(\d)\]", r"argument\1", source)
    tokens = [token for token in re.findall(_TOKEN.format(comment=_COMMENTS[language]), source) if token]
    shell.run.spend(0, 8 * len(tokens))
    script = _Script(shell, language)
    first = 0 if language in ("perl", "ruby") else 1
    for at, argument in enumerate(arguments[:9], first):
        script.names[f"argument{at}"] = script.names[f"$argument{at}"] = argument
    for at, token in enumerate(tokens):
        if tokens[at + 1 : at + 2] in (["="], ["of"]):
            script.assign(token, tokens[at + 2 : at + _LOOKAHEAD])
        elif (effect := _effect(language, token)) and token not in script.names:
            script.call(effect, tokens[at + 1 : at + _LOOKAHEAD])


def _effect(language: str, name: str) -> str | None:
    functions = _FUNCTIONS[language]
    if name in functions or language != "javascript":
        return functions.get(name)
    last = name.rpartition(".")[2]
    return functions.get(last) or functions.get(last.removesuffix("Sync"))


class _Script:
    def __init__(self, shell: Shell, language: str) -> None:
        self._shell = shell
        self._language = language
        self.names: dict[str, str] = {}

    def assign(self, name: str, tokens: list[str]) -> None:
        """Of a list, the first item stands for all."""
        self.names[name] = self._arguments(tokens[tokens[:1] == ["["] :])[0]

    def call(self, effect: str, tokens: list[str]) -> None:
        if self._language in ("javascript", "php") and tokens[:1] != ["("]:
            return
        arguments = (
            self._arguments(tokens[1:], enclosed=True) if tokens[:1] == ["("] else self._arguments(tokens)
        )
        if self._language == "perl" and effect == "opens":
            # `open F, '>', $path` and `open F, ">$path"` both come to `>path`.
            spelled = "".join(argument.partition(":")[0] for argument in arguments[1:3])
            arguments = [spelled.lstrip("+<> "), "w" if spelled.startswith((">", "+")) else "r"]
        if effect == "removes" and "force" in tokens[:16]:
            effect = "clears"
        note_call(self._shell, effect, arguments, self._language)

    def _arguments(self, tokens: list[str], enclosed: bool = False) -> list[str]:
        self._shell.run.spend(1, 2 * len(tokens))
        groups: list[list[str]] = [[]]
        depth = 0
        for token in tokens:
            if not depth and (token in (")", "]") or (not enclosed and token in _ENDS)):
                break
            depth += (token in "([{") - (token in ")]}")
            if token == "," and not depth:
                groups.append([])
            elif token != "\n":
                groups[-1].append(token)
        return [self._value(group) for group in groups]

    def _value(self, tokens: list[str]) -> str:
        if tokens[:1] == ["require"]:
            tokens = tokens[4:]
        if len(tokens) > 2 and tokens[0] in _JOINS and tokens[1] == "(" and tokens[-1] == ")":
            parts = self._arguments(tokens[2:], enclosed=True)
            return UNKNOWN if UNKNOWN in parts else os.path.join(*parts)
        if tokens and tokens[0] in _HERE:
            return self._shell.cwd + "".join(map(self._term, tokens[4::2]))
        if not tokens or not set(tokens[1::2]) <= {"+", "."}:
            return UNKNOWN
        text = "".join(map(self._term, tokens[::2]))
        self._shell.run.spend(0, len(text))
        return text

    def _term(self, token: str) -> str:
        if token[0] not in "'\"`":
            return self.names.get(token, UNKNOWN)
        text = unescape(token[1:-1])
        if token[0] != ("`" if self._language == "javascript" else '"'):
            return text
        return _INSERTED.sub(lambda found: self.names.get(found[1] or found[2], UNKNOWN)[:4096], text)
