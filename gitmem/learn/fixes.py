"""Seeing what made a command work after it had failed."""

import re
import shlex
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from gitmem.events import Action, Tool
from gitmem.learn import errors
from gitmem.learn.commands import Part, swapped_launchers, working_parts
from gitmem.redact import without_credentials

MAX_DISTANCE = 30  # calls between a failure and its fix
MAX_STEPS = 4  # after more changes than this, nobody knows which one helped

_PEERS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "conda"}, {"docker", "podman"})
_TRIAL = re.compile(r"(?i)^(?!.* (?:install|add) ).*(?:tests?(?![a-z])|repro|debug|verify|\blint|\bcheck\b)|^python$")
_CONFIG = re.compile(r"(?i)\.(?:json|ya?ml|toml|ini|cfg|conf|lock|txt|gradle|xml|mod)$|config|settings|^\.|^\w+file$")


class Fix(NamedTuple):
    failures: tuple[Tool, ...]  # the first, and those met on the way that the same steps got past
    commands: tuple[str, ...]  # run in between
    edited: tuple[str, ...]
    changes: tuple[str, ...]  # to the command itself, as in "use `python3` instead of `python`"


def ended_failures(tool: Tool, earlier: Sequence[Tool]) -> list[int]:
    """Where among `earlier` calls, oldest first, are the failed attempts at what this call achieved. Latest first."""
    recent = range(len(earlier))[::-1][:MAX_DISTANCE]
    if not any(earlier[at].failed for at in recent) or not errors.succeeded(tool):
        return []
    attempts = (at for at in recent if _same_goal(earlier[at], tool))
    return list(takewhile(lambda at: not errors.succeeded(earlier[at]), attempts))


def find_fix(tool: Tool, earlier: Sequence[Tool]) -> Fix | None:
    """Every step from the first failure that can be explained to this success, if that is worth knowing."""
    calls, cured_at, found = [*earlier, tool], len(earlier), list[Fix]()
    for at in ended_failures(tool, earlier):
        if errors.ran_tests(calls[at]):
            if found:
                break
            cured_at = at  # What came after it was ordinary work on the code.
        elif errors.is_notable(calls[at]) and (fix := _explain(calls[at], calls[at + 1 : cured_at], calls[cured_at])):
            found.insert(0, fix)
    return found[0]._replace(failures=tuple(fix.failures[0] for fix in found)) if found else None


def code(text: str) -> str:
    return f"`` {text.strip()} ``" if "`" in text else f"`{text.strip()}`"


def _explain(failure: Tool, between: Sequence[Tool], retry: Tool) -> Fix | None:
    tried, worked = working_parts(failure.command), working_parts(retry.command)
    done = [part for call in between if errors.succeeded(call) for part in working_parts(call.command)]
    done += [part for part in worked[:-1] if part not in tried]  # as in `npm ci && npm test`
    commands = tuple(dict.fromkeys(_text(part) for part in done if _prepares(part)))
    edits = (call for call in between if call.action == Action.EDIT and not call.failed)
    paths = dict.fromkeys(path for call in edits for path in call.paths)
    edited = tuple(path for path in paths if _could_cure(path, failure))
    if not errors.is_environmental(failure) and len(edited) < len(paths) and tried[-1].launcher == worked[-1].launcher:
        return None  # The code was mended, which is the day's work and no lesson.
    # An option is known for a credential only beside its program, as `-p` is after `docker login`.
    safe = [working_parts(without_credentials(_text(part))) for part in (tried[-1], worked[-1])]
    changes = _changes(safe[0][-1], safe[1][-1]) if all(safe) else ()
    return Fix((failure,), commands, edited, changes) if 0 < len(commands + edited + changes) <= MAX_STEPS else None


def _changes(tried: Part, worked: Part) -> tuple[str, ...]:
    """In words that are the same whichever file the command was run on."""
    old, new = swapped_launchers(tried, worked)
    changes = [f"use {code(new)} instead of {code(old)}"] if old else []
    subcommand = [word for word in worked.arguments[:1] if word.isalpha()]
    name = code(" ".join([worked.launcher[-1], *subcommand]))
    if variables := [variable for variable in worked.variables if variable not in tried.variables]:
        changes.append(f"set {code(' '.join(variables))} for {name}")
    if old:
        return tuple(changes)  # Options come and go along with the program, and are seldom the cure then.
    if added := [_with_value(option, worked, tried) for option in worked.options if option not in tried.options]:
        changes.append(f"add {code(' '.join(added))} to {name}")
    if not changes and (dropped := [option for option in tried.options if option not in worked.options]):
        changes.append(f"run {name} without {code(' '.join(dropped))}")
    return tuple(changes)


def _with_value(option: str, worked: Part, tried: Part) -> str:
    following = worked.arguments[worked.arguments.index(option) + 1 :][:1]
    is_value = len(worked.operands) > len(tried.operands) and not set(following) <= {*tried.arguments, *worked.options}
    return " ".join([option, *following]) if is_value else option


def _text(part: Part) -> str:
    words = [*part.variables, *part.launcher, *(word for word in part.arguments if word not in ("-q", "--quiet"))]
    # Only what needs quotes gets them, so that `~` and `$HOME` keep their meaning.
    return " ".join(shlex.quote(word) if re.search(r"[\s<>|&;()']", word) else word for word in words)


def _prepares(part: Part) -> bool:
    """Sets something up, where other commands only try something out."""
    return part.program != "mv" and not _TRIAL.search(" ".join((part.program, *part.operands[:2])))


def _could_cure(path: str, failure: Tool) -> bool:
    name = re.split(r"[/\\]", path)[-1]
    scratch = name in failure.command or re.search(r"(?i)test|repro|debug|verify", name)
    is_config = _CONFIG.search(name) and not name.endswith(".md")
    return bool(is_config) or (errors.is_environmental(failure) and not scratch)


def _same_goal(call: Tool, success: Tool) -> bool:
    parts = working_parts(call.command) if call.action == Action.SHELL else ()
    if not parts or parts[-1].program in ("rm", "mv", "cp", "mkdir"):
        return False
    tried, worked = parts[-1], working_parts(success.command)[-1]
    if [word for word in tried.operands if word != "run"] != [word for word in worked.operands if word != "run"]:
        return tried.program == worked.program and _only_adds_options(tried, worked)
    are_peers = any({tried.program, worked.program} <= family for family in _PEERS)
    return tried.program == worked.program or (bool(tried.operands) and are_peers)


def _only_adds_options(tried: Part, worked: Part) -> bool:
    kept, added = worked.arguments[: len(tried.arguments)], worked.arguments[len(tried.arguments) :]
    return kept == tried.arguments and bool(added) and added[0].startswith("-")
