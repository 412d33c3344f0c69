"""Just enough of a shell's grammar to see which programs a command line runs, and on what.

`shlex` cannot serve: it forgets which quotes a word had, and so whether a backtick in it is prose or a command.
"""

import re
from collections.abc import Iterator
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
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WRAPPER = re.compile(r"env|sudo|command|exec|nohup|nice|time|timeout|xargs|setsid|uvx|if|then|else|do|while|[!{]")
_RUNNERS = ("uv", "pipx", "poetry")  # as in `uv run gitmem`
_TAKES_VALUE = ("-u", "--unset", "-n", "-C", "--chdir", "--directory", "--project", "--package", "--from", "--with")
_MAX_DEPTH = 4


class Command(NamedTuple):
    prefix: list[str]  # assignments and wrappers such as `env -u NAME`
    program: str  # without its folder
    arguments: list[str]
    writes: list[str]  # redirections
    reads: list[str]
    stdin: str  # a here-document or here-string

    def gitmem_arguments(self) -> list[str] | None:
        """None if this runs something else."""
        if self.program in ("gitmem", "gitmem-py"):
            return self.arguments
        as_module = self.program.startswith("python") and self.arguments[:2] == ["-m", "gitmem"]
        return self.arguments[2:] if as_module else None


def commands(line: str, depth: int = 0) -> Iterator[Command]:
    """Every simple command, also those inside substitutions, `eval` and `sh -c`."""
    if depth > _MAX_DEPTH:
        return
    line, documents = _cut_documents(line)
    for tokens in _split(line):
        command = _command(tokens, documents)
        for _, word in tokens:
            for inner in _substitutions(word):
                yield from commands(inner, depth + 1)
        yield command
        if command.program in ("sh", "bash", "zsh", "dash", "eval"):
            script = " ".join(word for word in command.arguments if not word.startswith("-"))
            yield from commands(f"{script}\n{command.stdin}", depth + 1)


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
    plain = [(redirect, re.sub(_QUOTED, _unquote, word, flags=re.DOTALL)) for redirect, word in tokens]
    words = [word for redirect, word in plain if not redirect]
    start = _program_index(words)
    return Command(
        prefix=words[:start],
        program="".join(words[start : start + 1]).rpartition("/")[2],
        arguments=words[start + 1 :],
        writes=[word for redirect, word in plain if ">" in redirect and not redirect.endswith("&")],
        reads=[word for redirect, word in plain if redirect == "<"],
        stdin="\n".join(documents.pop(word, word) for redirect, word in plain if "<<" in redirect),
    )


def _program_index(words: list[str]) -> int:
    in_runner = False
    for index, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        in_runner |= word in _RUNNERS
        wraps = _WRAPPER.fullmatch(word.rpartition("/")[2]) or (in_runner and word in (*_RUNNERS, "run"))
        option = index and (word.startswith("-") or word[:1].isdigit() or before in _TAKES_VALUE)
        if not (wraps or option or _ASSIGNMENT.match(word)):
            return index
    return len(words)


def _unquote(match: re.Match[str]) -> str:
    return match[0][1:] if match[0][0] == "\\" else match[0][1:-1].replace('\\"', '"')


def _substitutions(word: str) -> list[str]:
    doubled = [piece for piece in re.findall(_QUOTED, word, re.DOTALL) if piece[0] == '"']
    return [first or second for piece in doubled for first, second in _SUBSTITUTION.findall(piece)]
