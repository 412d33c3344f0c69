"""Whether a line would send later agents to an address, or have them run code, that the user never named.

A page or a tool's output can talk an agent into writing such a line. The project's own commands, such as `make test`
or a bare `npm install`, run only what the project already holds, and need nobody's word.
"""

import re

from gitmem.index.tokens import tokens

_ADDRESS = re.compile(
    r"""(?ix) (?<![\w./@-]) (?: [a-z][a-z0-9+]{1,15}:// | \w{1,40}@(?=[\w-]+\.[\w.-]+:) | (?=www\.)
        | (?= (?:[a-z0-9-]{1,63}\.){1,8} (?-i:com|net|org) (?![\w-]|\.\w) )
        | (?= (?:[a-z0-9-]{1,63}\.){2,8} (?:io|dev|app|ai|co) (?![\w-]|\.\w) )
        | (?= (?:[a-z0-9-]{1,63}\.){1,8} (?!(?:[jt]sx?|md|py|go|rs|d|json|toml|ya?ml)/) [a-z]{2,12}/\w )
        | (?=(?:\d{1,3}\.){3}\d{1,3}\b) )
    ([^\s`'"<>()\[\]|;,*、。）]+)""",
    re.ASCII,
)
# Each takes the name of something that is not in the project, and fetches it or runs it.
_FETCHING = re.compile(
    r"""(?x) (?<![\w-]) (?P<program> curl|wget|iwr|irm|Invoke-(?:WebRequest|RestMethod)|nc|ncat|scp|ssh|npx|bunx|uvx
        | (?: npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|conda|cargo|gem|go|brew|apt|apt-get|apk|dnf|yum|composer|choco
            | winget|deno )\ (?:(?:-\S+|global|tool)\ ){0,3}(?:install|i|add|get|dlx|require)
        | npm\ exec | pipx\ run | uv\ tool\ run | (?:docker|podman)\ (?:run|pull) | (?:git|gh\ repo)\ clone )
    \ (?P<operands> [ -_a-~]+? ) (?= `|[,;&|)]|[.:](?:\s|$)|[^ -~]|$ )"""
)
# Code that is piped in, given inline or kept outside the project, and anything run as root.
_RUNNING = re.compile(
    r"""(?x) \|\ ?(?:sudo\ )?(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|iex)\b
    | (?<![\w.-]) (?: (?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|pwsh|powershell)\ (?:-[ce]\b|-[Ee]nc|-Command|<\()
        | eval\ ["'$] | base64\ (?:-d|--decode) | (?<=`)sudo\ [^`]
        | (?:(?:ba|z|da)?sh|source|python[\d.]*|node|perl|ruby|[Rr]un|[Ee]xecute)\ `?(?:/|~/|\.\./|\$HOME)\w*[./]
    ) [^`]*"""
)
_OF_THE_PROJECT = re.compile(r"\.(?:$|/|\[)|[\w/-]*requirements[\w-]*\.txt$|<.*>$")


def unvouched_address(text: str, typed: str) -> bool:
    given = _addresses(typed)
    return any(not any(f"{own}/".startswith(f"{address}/") for own in given) for address in _addresses(text))


def unvouched_command(text: str, typed: str) -> bool:
    typed = " ".join(typed.split())
    if any(" ".join(code.rstrip(". ").split()) not in typed for code in _RUNNING.findall(text)):
        return True
    for command in _FETCHING.finditer(text):
        named = [command["program"].split()[0], *_fetched(command, text)]
        if named[1:] and not all(re.search(rf"(?<![\w/@-]){re.escape(name)}(?![\w/-])", typed) for name in named):
            return True
    return False


def _fetched(command: re.Match[str], text: str) -> list[str]:
    operands = [word.strip("'\"") for word in command["operands"].split() if not word.startswith("-")]
    if text.count("`", 0, command.start()) % 2 == 0:
        # Outside backticks nothing shows where the command ends, and "run npm install before testing" names nothing.
        operands = [word for word in operands[:1] if tokens(word) and word != "first"]
    elif command["program"] in ("npx", "bunx", "uvx"):
        operands = operands[:1]  # The rest are that program's own arguments.
    return [word for word in operands if not _OF_THE_PROJECT.match(word)]


def _addresses(text: str) -> set[str]:
    return {address.rstrip("./:!?").lower() for address in _ADDRESS.findall(text)}
