"""Just enough of a shell's grammar to see which programs a command line runs, and on what.

`shlex` cannot serve: it forgets which quotes a word had, and so whether a backtick in it is prose or a command.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_ARRAY = r"=\([\w\s./-]*+\)"  # as in `folders=(gitmem web)`, which runs nothing
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\n]*)|(?P<redirect>[\d&]?(?:>>?[&|]?|<<<|<<-?|<))"""
    rf"""|(?P<word>(?:{_ARRAY}|[^\s'"\\;&|<>()`]|{_QUOTED})++)|(?P<end>[;&|()`\n])""",
    re.DOTALL,
)
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\(([^()]*+)\)|`([^`]*+)`)")
_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*+\\?(['"]?)([A-Za-z_][\w.-]*+)\1""")
_ASSIGNMENT = re.compile(r"(?:\$env:)?[A-Za-z_]\w*=")
# In these words a backslash parts folders and escapes nothing.
_WINDOWS_PATH = re.compile(r"""["']?(?:[A-Za-z]:|~|\.[\w.]*|\$[\w:{}]+|%\w+%)\\[\w.*]|\S*\.exe["']?\Z""")
_WRAPPER = re.compile(r"env|sudo|command|exec|nohup|nice|time|timeout|xargs|setsid|if|then|else|do|while|[!{]")
_SHELLS = ("sh", "bash", "zsh", "dash", "eval", "cmd", "powershell", "pwsh")
# Programs that start another, each with the word after which that one is named.
_RUNNERS = {
    **dict.fromkeys(("uv", "pipx", "poetry", "pipenv", "pdm"), "run"),
    **dict.fromkeys(("bundle", "pnpm"), "exec"),
    **dict.fromkeys(("npx", "bunx", "uvx"), ""),
}
_PYTHON = re.compile(r"python[\d.]*|py")
_TAKES_VALUE = ("-u", "--unset", "-n", "-C", "--chdir", "--directory", "--project", "--package", "--from", "--with")
_MAX_DEPTH = 4


class Command(NamedTuple):
    prefix: list[str]  # assignments and wrappers such as `env -u NAME`
    path: str  # the program as it was typed
    arguments: list[str]
    writes: list[str]  # redirections
    reads: list[str]
    stdin: str  # a here-document or here-string

    @property
    def program(self) -> str:
        """Without its folder, or the ending that it has on Windows."""
        return re.sub(r"(?i)\.(?:exe|cmd)\Z", "", self.path.rpartition("/")[2])

    @property
    def words(self) -> list[str]:
        return [self.program, *self.arguments]

    @property
    def variables(self) -> list[str]:
        """The `NAME=value` words that are set for this run."""
        return [word for word in self.prefix if _ASSIGNMENT.match(word)]

    @property
    def script(self) -> str:
        """What a shell or `eval` is given to run."""
        if self.program not in _SHELLS:
            return ""
        words = [word for word in self.arguments if not re.match(r"-|/[a-zA-Z]\Z", word)]
        return f"{' '.join(words)}\n{self.stdin}"

    def launched(self) -> "Command":
        """The command that `uv run`, `npx`, `python -m` and their kin start; this one if it starts none."""
        words = self.arguments
        if _PYTHON.fullmatch(self.program) and words[:1] == ["-m"]:
            start = 1
        elif self.program in _RUNNERS:
            start = _after_options(words, 0)
            if verb := _RUNNERS[self.program]:
                start = _after_options(words, start + 1) if words[start : start + 1] == [verb] else len(words)
        else:
            return self
        if start >= len(words) or len(self.prefix) > 100:
            return self
        prefix = [*self.prefix, self.path, *words[:start]]
        return self._replace(prefix=prefix, path=words[start], arguments=words[start + 1 :]).launched()

    def gitmem_arguments(self) -> list[str] | None:
        """None if this runs something else."""
        launched = self.launched()
        return launched.arguments if launched.program.lower() in ("gitmem", "gitmem-py") else None


def commands(line: str, depth: int = 0) -> Iterator[Command]:
    """Every simple command, also those inside substitutions, `eval`, `sh -c` and `find -exec`."""
    if depth > _MAX_DEPTH:
        return
    line, documents = _cut_documents(line)
    for tokens in _split(line):
        command = _command(tokens, documents)
        for _, word in tokens:
            for inner in _substitutions(word):
                yield from commands(inner, depth + 1)
        yield command
        if script := command.script:
            yield from commands(script, depth + 1)
        if command.program == "find":
            for inner in _run_by_find(command.arguments):
                yield from commands(inner, depth + 1)


def _run_by_find(arguments: list[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            yield shlex.join(takewhile(lambda each: each not in (";", "+"), words))


def _cut_documents(line: str) -> tuple[str, dict[str, str]]:
    """Each here-document gets a name of its own, since most are called EOF."""
    kept, documents, lines = [], dict[str, str](), iter(line.replace("\\\n", "").split("\n"))
    for each in lines:
        if opening := _HEREDOC.search(each):
            name, body = f"_DOCUMENT{len(documents)}", []
            while (text := next(lines, opening[2])).strip() != opening[2]:
                body.append(text)
            documents[name] = "\n".join(body)
            each = f"{each[: opening.start()]}<<{name}{each[opening.end() :]}"
        kept.append(each)
    return "\n".join(kept), documents


def _split(line: str) -> Iterator[list[tuple[str, str]]]:
    """Simple commands, each as (the redirection before it, raw word) pairs."""
    tokens: list[tuple[str, str]] = []
    redirect = ""
    for match in _TOKEN.finditer(line + "\n"):
        if match["word"]:
            tokens.append((redirect, match[0]))
        elif match["end"] and tokens:
            yield tokens
            tokens = []
        redirect = match["redirect"] or ""


def _command(tokens: list[tuple[str, str]], documents: dict[str, str]) -> Command:
    plain = [(redirect, _unquoted(word)) for redirect, word in tokens]
    words = [word for redirect, word in plain if not redirect]
    start = _program_index(words)
    return Command(
        prefix=words[:start],
        path=words[start] if start < len(words) else "",
        arguments=words[start + 1 :],
        writes=[word for redirect, word in plain if ">" in redirect and not redirect.endswith("&")],
        reads=[word for redirect, word in plain if redirect == "<"],
        stdin="\n".join(documents.pop(word, word) for redirect, word in plain if "<<" in redirect),
    )


def _program_index(words: list[str]) -> int:
    index = 0
    while index < len(words) and words[index : index + 2] != ["command", "-v"]:  # That only looks a program up.
        if _ASSIGNMENT.match(words[index]):
            index += 1
        elif _WRAPPER.fullmatch(words[index].rpartition("/")[2]):
            index = _after_options(words, index + 1)
        else:
            break
    return index


def _after_options(words: list[str], index: int) -> int:
    """The first word from `index` on that is no option, option's value or length of time."""
    while index < len(words) and re.match(r"-|[\d.]+[smhd]?\Z", words[index]):
        index += 2 if words[index] in _TAKES_VALUE else 1
    return min(index, len(words))


def _unquoted(word: str) -> str:
    def inside(match: re.Match[str]) -> str:
        return match[0][1:] if match[0][0] == "\\" else match[0][1:-1].replace('\\"', '"')

    word = word.replace("\\", "/") if "\\" in word and _WINDOWS_PATH.match(word) else word
    return re.sub(_QUOTED, inside, word, flags=re.DOTALL)


def _substitutions(word: str) -> list[str]:
    doubled = [piece for piece in re.findall(_QUOTED, word, re.DOTALL) if piece[0] == '"']
    return [first or second for piece in doubled for first, second in _SUBSTITUTION.findall(piece)]
