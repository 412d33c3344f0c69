"""Knowing an error when it comes again."""

import hashlib
import re

from gitmem.events import Action, Tool
from gitmem.learn.commands import working_parts

READ_CHARS = 1000  # the end of the output: less than an episode keeps, so that both give one signature
MAX_ERROR_WORDS = 14

# Most telling first. Within a kind, the last exception is the one that ended the run, and the first error is the cause.
_EXCEPTION = re.compile(r"^(?:E +|Caused by: )?((?:\w+\.)*\w*(?:Error|Exception)\b(?: \[\w+\])?:.*|\w+Error$)", re.M)
_COMPLAINTS = (
    re.compile(r"(?i)command not found|no module named|cannot find|not recognized|denied|refused|already in use"),
    re.compile(r"(?i)\b(?:error|fatal|panic|ERR)(?:\b|_)|^E: "),
    re.compile(r"(?i)\b(?:cannot|can't|could not|couldn't|unable|not found|no such|no rule|invalid|missing|failed)\b"),
    re.compile(r"(?i)out of memory|must be|not set|is required|unknown|unsupported|unrecogni[sz]ed|timed out"),
)
# Lines that only say that something failed, or where.
_SUMMARY = re.compile(
    r"(?i)^\W*(?:error:? )?exit (?:code|status)|complete log|^make.*Error \d|\d+ errors?\b|^\W*warn|^\s+(?:at|File) "
    r"|command failed|ELIFECYCLE|^npm \S+ *$|^Error processing"
)
# What differs between two cases of one error, and what stands for it.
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
_BUG_IN_CODE = re.compile(
    r"(?:Syntax|Name|Type|Attribute|Reference|Key|Index|Value|Import)Error|TS\d{4}|error\[E|undefined"
)
_WRONG_PLACE = re.compile(
    r"(?i)^cd:|^(?:(?:rm|mv|cp|ls): .*)?no such file|can't open file|cannot change to|directory not found|no matches"
)
_ABSENT_PATH = re.compile(
    r"(?i)no such file|ENOENT|(?:not|is) a directory|pathspec|cannot find (?:the (?:path|file)|module 'PATH)"
    r"|(?:PATH|file|directory)\W* (?:not found|does(?: not|n't) exist)|(?:not found|not exist|no file)\W* PATH"
)
_INTERRUPTED = re.compile(
    r"(?i)interrupted by user|user (?:doesn't want|rejected|denied)|requires approval|was blocked"
)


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
    return bool(error) and not (red or _WRONG_PLACE.search(error) or _INTERRUPTED.search(output))


def is_environmental(tool: Tool) -> bool:
    """About the machine or the set-up, and not about the code being written."""
    return bool(_ENVIRONMENT.search(error_of(tool)))


def is_slip(tool: Tool) -> bool:
    """A mistake in the code being written, which the next edit mends, or in a path, which signatures leave out."""
    error = error_of(tool)
    return bool(_ABSENT_PATH.search(error) or (_BUG_IN_CODE.search(error) and not is_environmental(tool)))


def ran_tests(tool: Tool) -> bool:
    """It failed, but only because a test was red."""
    return tool.failed and bool(_RED_TEST.search(_end(tool.output))) and not is_notable(tool)


def succeeded(tool: Tool) -> bool:
    if tool.failed or tool.action != Action.SHELL or not working_parts(tool.command):
        return False
    if not re.search(r"[|;]|&\s*$", tool.command):
        return True
    # After `| tail` or `; true` the exit code says nothing, so the output must.
    end = _end(tool.output)
    return bool(end.strip()) and not (_error_line(end) or _RED_TEST.search(end))


def _end(output: str) -> str:
    return output if len(output) <= READ_CHARS else output[-READ_CHARS:].split("\n", 1)[-1]


def _error_line(output: str) -> str:
    if exceptions := [line for line in _EXCEPTION.findall(output) if not _SUMMARY.search(line)]:
        return str(exceptions[-1])
    lines = [line for line in output.split("\n") if not _SUMMARY.search(line)]
    return next((line for complaint in _COMPLAINTS for line in lines if complaint.search(line)), "")
