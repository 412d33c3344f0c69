"""Finding, adding and removing one entry of ours in a file's text. A ValueError means: leave this file alone."""

import re
from pathlib import Path
from typing import Any

from gitmem.hosts.payload import items, pick, string
from gitmem.hosts.shell import commands
from gitmem.hosts.wiring import BEGIN, END, Entry
from gitmem.install import jsonc, toml

Keys = tuple[str | int, ...]
_BLOCK = re.compile(rf"{BEGIN}(?:(?!{BEGIN}).)*?{END}(?:\r?\n)?", re.DOTALL)
_MISSING = object()
_AROUND_HOOK = ("", "true", "exit", "test", "echo", "set")  # what `Site.command` runs before or after gitmem
_SERVER = re.compile(r"""gitmem(?:-py)?(?:\.exe)?['"]? mcp\b""")


def load(text: str, path: Path) -> Any:
    return toml.load(text) if path.suffix == ".toml" else jsonc.load(text)


def add(text: str, entry: Entry) -> str:
    """`text` with exactly this entry in it; the same text if it is there already."""
    if entry.how == "file":
        return str(entry.value)
    if entry.how == "block":
        return _add_block(text, entry.value)
    data = load(text, entry.path)
    if entry.how == "item":
        return _add_item(text, entry, data)
    current = _at(data, entry.keys)
    value = _merged(current, entry.value)
    if current is not _MISSING and (entry.how == "default" or current == value):
        return text
    put = toml.put if entry.path.suffix == ".toml" else jsonc.put
    return put(text, entry.keys, value)


def remove(text: str, entry: Entry, original: str = "") -> str:
    """`text` without this entry, and without the containers that it leaves empty unless `original` had them."""
    if entry.how == "file":
        return text.replace(entry.value, "") if entry.value in text else original
    if entry.how == "block":
        return re.sub(rf"(?:(?<=\n)\r?\n)?{_BLOCK.pattern}", "", text, flags=re.DOTALL)
    if entry.how == "default":  # Others' entries in the same file may need it.
        return text
    data = load(text, entry.path)
    if _at(data, entry.keys) is _MISSING:
        return text
    if entry.path.suffix == ".toml":
        return toml.remove(text, entry.keys)
    found: list[Keys] = _ours(data, entry) if entry.how == "item" else [entry.keys]
    for keys in reversed(found):
        text = jsonc.remove(text, keys)
    return _prune(text, entry, original) if found else text


def is_empty(text: str, entries: list[Entry]) -> bool:
    """Whether nothing is left but the scaffolding that these entries brought."""
    if not text.strip():
        return True
    if entries[0].path.suffix != ".json" or jsonc.comments(text):
        return False
    scaffolding = {entry.keys[0]: entry.value for entry in entries if entry.how == "default"}
    return all(scaffolding.get(key, _MISSING) == value for key, value in jsonc.load(text).items())


def is_taken(text: str, entry: Entry) -> bool:
    """Whether something else that is called gitmem is in this entry's place."""
    if entry.how == "file":
        signature = next(line for line in entry.value.splitlines() if "gitmem" in line)
        return bool(text.strip()) and signature not in text
    if entry.how != "key" or (server := _at(load(text, entry.path), entry.keys)) is _MISSING:
        return False
    words = [string(server, "command"), *items(pick(server, "command")), *items(pick(server, "args"))]
    return not _SERVER.search(" ".join(map(str, words)))


def installed_hooks(text: str, entry: Entry) -> list[tuple[Keys, Any]]:
    """Where this hook entry is in the file, as it stands there."""
    data = load(text, entry.path)
    return [(keys, _at(data, keys)) for keys in _ours(data, entry)]


def hook_words(hook: Any) -> list[str]:
    """`[program, "hook", host, event]` if the hook runs gitmem and nothing else, however it was installed."""
    line = string(hook, "command|bash|powershell|action.command|hooks.0.command")
    line = re.sub(r"(?<=\w)''(?=\w)", r"'\\''", line)  # how PowerShell writes the quote in O'Neil
    run = [command for command in commands(line) if command.program not in _AROUND_HOOK]
    if len(run) != 1 or run[0].program not in ("gitmem", "gitmem-py"):
        return []
    words = [run[0].path, *run[0].arguments]
    return words if len(words) in (3, 4) and words[1] == "hook" else []


def _ours(data: Any, entry: Entry) -> list[Keys]:
    def matches(item: Any) -> bool:
        if not entry.event:
            return bool(item == entry.value)
        named = [word.lower() for word in hook_words(item)[2:]]  # The host, and perhaps the event.
        return bool(named) and named[0] == hook_words(entry.value)[2] and named[1:] in ([], [entry.event.lower()])

    found: list[Keys] = []
    for index, item in enumerate(items(_at(data, entry.keys))):
        group = items(item.get("hooks")) if isinstance(item, dict) else []
        if len(group) > 1:  # The user has put a hook of their own in our group.
            found += [(*entry.keys, index, "hooks", inner) for inner, hook in enumerate(group) if matches(hook)]
        elif matches(item):
            found.append((*entry.keys, index))
    return found


def _add_item(text: str, entry: Entry, data: Any) -> str:
    """Append, or replace in place: Codex files each approval under the hook's position."""
    first, *copies = _ours(data, entry) or [(*entry.keys, len(items(_at(data, entry.keys))))]
    for keys in reversed(copies):
        text = jsonc.remove(text, keys)
    value = entry.value if len(first) == len(entry.keys) + 1 else entry.value["hooks"][0]
    return text if _at(data, first) == value else jsonc.put(text, first, value)


def _merged(current: Any, wanted: Any) -> Any:
    """Keys that the user or the host added beside ours stay, unless they name another home."""
    if not (isinstance(current, dict) and isinstance(wanted, dict)):
        return wanted
    kept = {key: _merged(value, {}) if isinstance(value, dict) else value for key, value in current.items()}
    kept.pop("GITMEM_HOME", None)
    return kept | {key: _merged(current.get(key), value) for key, value in wanted.items()}


def _add_block(text: str, rules: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    block = f"{BEGIN}\n{rules.strip()}\n{END}\n".replace("\n", newline)
    if found := _BLOCK.search(text):  # A formatter's own wrapping and blank lines are no drift.
        return text if found[0].split() == block.split() else _BLOCK.sub(lambda _: block, text, count=1)
    if text and not text.endswith("\n"):
        text += newline
    return f"{text}{newline}{block}" if text else block


def _prune(text: str, entry: Entry, original: str) -> str:
    before = jsonc.load(original)
    for keys in (entry.keys[:length] for length in range(len(entry.keys), 0, -1)):
        if _at(jsonc.load(text), keys) in ([], {}) and _at(before, keys) is _MISSING:
            pruned = jsonc.remove(text, keys)
            if jsonc.comments(pruned) == jsonc.comments(text):  # A container that holds only a comment stays.
                text = pruned
    return text


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        if key not in (data if isinstance(data, dict) else range(len(items(data)))):
            return _MISSING
        data = data[key]
    return data
