"""What one check has to say."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from gitmem.errors import GitmemError
from gitmem.redact import redact
from gitmem.text import one_line


class Finding(NamedTuple):
    status: Literal["ok", "skip", "warn", "fail"]
    message: str
    cure: str = ""
    fix: Callable[[], object] | None = None  # only what loses nothing that could still be used
    check: str = ""


def run(name: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A check that cannot finish has failed, and the others still run."""
    try:
        yield from (_printable(finding, name) for finding in findings)
    except GitmemError as error:
        yield _printable(Finding("fail", *cause_and_cure(str(error))), name)
    except Exception as error:  # Damaged files make libraries raise anything.
        cure = "Check the permissions and the free space, and mend the failures above."
        yield _printable(Finding("fail", f"It could not be checked ({type(error).__name__}: {error}).", cure), name)


def _printable(finding: Finding, name: str) -> Finding:
    """Messages quote file names and other programs."""
    message, cure = one_line(redact(finding.message), 1000), one_line(redact(finding.cure), 1000)
    return finding._replace(message=message, cure=cure, check=finding.check or name)


def cause_and_cure(sentence: str) -> tuple[str, str]:
    """The halves of one of gitmem's error messages."""
    cause, _, cure = sentence.rpartition("; ")
    if not cause:
        return sentence, "Correct that, then run `gitmem doctor` again."
    return f"{cause}.", cure[0].upper() + cure[1:].rstrip(".") + "."
