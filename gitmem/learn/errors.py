"""Knowing an error when it comes again, and seeing what fixed it."""

import hashlib
import re
from collections.abc import Sequence
from itertools import filterfalse, pairwise, takewhile
from typing import NamedTuple

from gitmem.events import Action, Tool
from gitmem.learn.choices import RIVALS
from gitmem.learn.commands import Command, working_parts

READ_CHARS = 1000  # the end of the output: less than an episode keeps, so that both give one signature
MAX_DISTANCE = 30  # calls between a failure and its fix
MAX_STEPS = 4  # after more changes than this, nobody knows which one helped
MAX_ERROR_WORDS = 14

# Most telling first. Within a kind, the last exception is the one that ended the run, and the first error is the cause.
_EXCEPTION = re.compile(r"^(?:E +|Caused by: )?((?:\w+\.)*\w*(?:Error|Exception)\b(?: \[\w+\])?:.*|\w+Error$)", re.M)
_COMPLAINTS = (
    re.compile(r"(?i)command not found|no module named|cannot find|not recognized|denied|refused|already in use"),
    re.compile(r"(?i)\b(?:error|fatal|panic|ERR)(?:\b|_)|^E: "),
    re.compile(r"(?i)\b(?:cannot|can't|could not|couldn't|unable|not found|no such|no rule|invalid|missing|failed)\b"),
    re.compile(r"(?i)out of memory|must be|not set|is required|unknown|unsupported|unrecogni[sz]ed|timed out"),
)
_SUMMARY = re.compile(
    r"(?i)^\W*(?:error:? )?exit (?:code|status)|complete log|^make.*Error \d|\d+ errors?\b|^\W*warn|^\s+(?:at|File) "
    r"|command failed|ELIFECYCLE|^npm \S+ *$|^Error processing"
)
_PARTICULARS = (
    (re.compile(r"^(?:\S*/)?(?:\(eval\)|(?:ba|z|da)?sh):(?: ?(?:line )?\d+:)? *"), ""),
    (re.compile(r"^command not found: (\S+)|^(\S+): not found$"), r"\1\2: command not found"),
    (re.compile(r"\w+://\S+"), "URL"),
    (re.compile(r"(?<![\w@/.~\\-])(?:[A-Z]:)?[\w.~-]*[/\\][\w.@~/\\-]+"), "PATH"),
    (re.compile(r"\b[\w-]+\.(?:py|[jt]sx?|go|rs|rb|java|c)\b"), "PATH"),
    (re.compile(r"\b0x[\da-f]+|\b(?=[a-f-]*\d)[\da-f-]{7,}\b|(?<![A-Za-z\d])\d+(?:[.:]\d+)*"), "N"),
    (re.compile(r"^PATH(?::N)?: |[`<>|$]"), ""),
)
_RED_TEST = re.compile(r"(?m)Assertion|^E? *assert |\b[1-9]\d* (?:failed|failing)\b|^\W*FAIL(?:ED)?\b|\bexpect\(|✗|❌")
_ENVIRONMENT = re.compile(
    r"(?i)no module|not found|cannot find|denied|refused|in use|not set|not installed|not configured|environment"
    r"|version|connect|certificate|of memory|no such|does not exist|missing(?! N)|(?-i:KeyError: '[A-Z_]+')"
)
_SLIP = re.compile(r"(?:Syntax|Name|Type|Attribute|Reference|Key|Index|Value|Import)Error|TS\d{4}|error\[E|undefined")
_MISTAKE = re.compile(
    r"(?i)^cd:|^(?:(?:rm|mv|cp|ls): .*)?no such file|can't open file|cannot change to|directory not found|no matches"
)
_ABSENT_PATH = re.compile(
    r"(?i)no such file|ENOENT|(?:not|is) a directory|pathspec|cannot find (?:the (?:path|file)|module 'PATH)"
    r"|(?:PATH|file|directory)\W* (?:not found|does(?: not|n't) exist)|(?:not found|not exist|no file)\W* PATH"
)
_INTERRUPTED = re.compile(
    r"(?i)interrupted by user|user (?:doesn't want|rejected|denied)|requires approval|was blocked"
)
_TRIAL = re.compile(r"(?i)^(?!.* (?:install|add) ).*(?:tests?(?![a-z])|repro|debug|verify|\blint|\bcheck\b)|^python$")
_NOISE = re.compile(r"-[vqxs]+|--(?:verbos|quiet|tb|color|no-header).*")
_CONFIG = re.compile(r"(?i)\.(?:json|ya?ml|toml|ini|cfg|conf|lock|txt|gradle|xml|mod)$|config|settings|^\.|^\w+file$")


class Fix(NamedTuple):
    failure: Tool
    commands: tuple[str, ...]  # run in between
    edited: tuple[str, ...]
    instead: str  # the command that worked, if it is not the one that failed


def signature(tool: Tool) -> str:
    """The same for the same program and error, whatever the paths, numbers and host. Empty if there is no error."""
    if not tool.failed or not (error := error_of(tool)):
        return ""
    parts = working_parts(tool.command) if tool.action == Action.SHELL else ()
    program = parts[-1].program if parts else str(tool.action)
    return hashlib.sha256(f"{program}\n{error.lower()}".encode()).hexdigest()[:16]


def error_of(tool: Tool) -> str:
    """The start of the line that names the error, without its particulars. Short, since anyone may have written it."""
    output = _end(tool.output)
    said = [line for line in output.strip().split("\n") if not _SUMMARY.search(line)]
    line = (_error_line(output) or (said[0] if len(said) == 1 else "")).strip()[:300]
    for particular, general in _PARTICULARS:
        line = particular.sub(general, line)
    return " ".join(re.split(r"(?<=[\w'\")])[.;!] ", line)[0].split()[:MAX_ERROR_WORDS])[:120].rstrip(".")


def is_notable(tool: Tool) -> bool:
    """A failed command that is more than a red test, a wrong path or the user saying no."""
    if not tool.failed or tool.action != Action.SHELL or not working_parts(tool.command):
        return False
    error, output = error_of(tool), _end(tool.output)
    red = _RED_TEST.search(output) and ("Assertion" in error or not is_environmental(tool))
    return bool(error) and not (red or _MISTAKE.search(error) or _INTERRUPTED.search(output))


def is_environmental(tool: Tool) -> bool:
    """About the machine or the set-up, and not about the code being written."""
    return bool(_ENVIRONMENT.search(error_of(tool)))


def is_slip(tool: Tool) -> bool:
    """A mistake in the code being written, which the next edit mends, or in a path, which signatures leave out."""
    error = error_of(tool)
    return bool(_ABSENT_PATH.search(error) or (_SLIP.search(error) and not is_environmental(tool)))


def ended_failures(tool: Tool, earlier: Sequence[Tool]) -> list[int]:
    """Where among `earlier` calls, oldest first, are the failed attempts at what this call achieved. Latest first."""
    recent = range(len(earlier))[: -MAX_DISTANCE - 1 : -1]
    if not any(earlier[at].failed for at in recent) or not _succeeded(tool):
        return []
    attempts = (at for at in recent if _same_goal(earlier[at], tool))
    return list(takewhile(lambda at: not _succeeded(earlier[at]), attempts))


def find_fix(tool: Tool, earlier: Sequence[Tool]) -> Fix | None:
    """What made this call work where an earlier one failed, if that is worth knowing."""
    calls = [*earlier, tool]
    for after, at in pairwise([len(earlier), *ended_failures(tool, earlier)]):
        failure, retry = calls[at], calls[after]
        # A retry that failed still cured this error if it got as far as running the tests.
        cured = retry is tool or (retry.failed and _RED_TEST.search(_end(retry.output)) and not is_notable(retry))
        if cured and is_notable(failure):
            return _explain(failure, calls[at + 1 : after], retry)
    return None


def remedy(fix: Fix) -> str:
    """The same for one cure applied to different files."""
    steps = [part.bare for command in fix.commands for part in working_parts(command)]
    before, after = (
        {word for part in working_parts(line) for word in (part.words[0], *part.variables, *part.options)}
        for line in (fix.failure.command, fix.instead)
    )
    added = sorted(filterfalse(_NOISE.fullmatch, after - before))
    return repr((steps, [re.split(r"[/\\]", path)[-1] for path in fix.edited], added))


def _explain(failure: Tool, between: Sequence[Tool], retry: Tool) -> Fix | None:
    done = [call for call in between if not call.failed]
    commands = tuple(dict.fromkeys(call.command.strip() for call in done if _prepares(call)))
    paths = dict.fromkeys(path for call in done if call.action == Action.EDIT for path in call.paths)
    edited = tuple(path for path in paths if _could_cure(path, failure))
    changed = _manner(failure.command) != _manner(retry.command)
    if not is_environmental(failure) and len(edited) < len(paths) and not _other_program(failure, retry):
        return None  # The code was mended, which is the day's work and no lesson.
    if not (commands or edited or changed) or len(commands) + len(edited) > MAX_STEPS:
        return None
    return Fix(failure, commands, edited, retry.command.strip() if changed else "")


def _prepares(call: Tool) -> bool:
    """Sets something up, where other commands only try something out."""
    parts = working_parts(call.command) if _succeeded(call) else ()
    return any(not _TRIAL.search(" ".join((part.program, *part.operands[:2]))) for part in parts)


def _could_cure(path: str, failure: Tool) -> bool:
    name = re.split(r"[/\\]", path)[-1]
    scratch = name in failure.command or re.search(r"(?i)test|repro|debug|verify", name)
    return bool(_CONFIG.search(name) and not name.endswith(".md")) or (is_environmental(failure) and not scratch)


def _succeeded(call: Tool) -> bool:
    if call.failed or call.action != Action.SHELL or not working_parts(call.command):
        return False
    if not re.search(r"[|;]|&\s*$", call.command):
        return True
    # After `| tail` or `; true` the exit code says nothing, so the output must.
    end = _end(call.output)
    return bool(end.strip()) and not (_error_line(end) or _RED_TEST.search(end))


def _same_goal(call: Tool, success: Tool) -> bool:
    parts = working_parts(call.command) if call.action == Action.SHELL else ()
    if not parts:
        return False
    tried, worked = parts[-1], working_parts(success.command)[-1]
    if [word for word in tried.operands if word != "run"] != [word for word in worked.operands if word != "run"]:
        return tried.program == worked.program and _only_adds_options(tried, worked)
    return tried.program == worked.program or (bool(tried.operands) and _are_peers(tried.program, worked.program))


def _only_adds_options(tried: Command, worked: Command) -> bool:
    added = worked.bare[len(tried.bare) :]
    return worked.bare[: len(tried.bare)] == tried.bare and bool(added) and added[0].startswith("-")


def _are_peers(first: str, second: str) -> bool:
    return any({first, second} <= family for family in RIVALS)


def _manner(line: str) -> list[tuple[object, ...]]:
    """How a command goes about its goal; paths and verbosity are no part of that."""
    return [
        (part.words[: 1 - len(part.bare) or None], part.variables, sorted(filterfalse(_NOISE.fullmatch, part.options)))
        for part in working_parts(line)
    ]


def _other_program(failure: Tool, retry: Tool) -> bool:
    return working_parts(failure.command)[-1].words[0] != working_parts(retry.command)[-1].words[0]


def _end(output: str) -> str:
    return output if len(output) <= READ_CHARS else output[-READ_CHARS:].split("\n", 1)[-1]


def _error_line(output: str) -> str:
    if exceptions := [line for line in _EXCEPTION.findall(output) if not _SUMMARY.search(line)]:
        return str(exceptions[-1])
    lines = [line for line in output.split("\n") if not _SUMMARY.search(line)]
    return next((line for complaint in _COMPLAINTS for line in lines if complaint.search(line)), "")
