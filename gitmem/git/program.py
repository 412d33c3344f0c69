"""Running the real git program in a store, unaffected by the repository the caller happens to be in."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gitmem import environment
from gitmem.errors import GitmemError
from gitmem.text import one_line

# Every other GIT_ variable describes the caller's repository or command, as inside a git hook.
_KEPT = re.compile(r"GIT_(SSH|SSL|HTTP|PROXY|ASKPASS|EXEC_PATH|ALLOW_PROTOCOL|CONFIG_(?!PARAMETERS))")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # only on Windows
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/\s]{1,2000}@|(?<=[?&])\w{0,40}(?:token|key|password)=[^\s&'\"]*", re.I)


class GitFailed(GitmemError):
    """git exited with an error, or never finished."""

    def __init__(self, arguments: Sequence[str], output: str) -> None:
        command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
        self.output = without_credentials(output)
        lines = [line for line in self.output.splitlines() if not line.startswith(("hint:", "To "))]
        self.reason = one_line(re.sub(r"\b(?:fatal|error): ", "", " ".join(lines[:4])), 300).rstrip(".")
        super().__init__(f"git {command} failed: {self.reason}.")


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def git(root: Path, *arguments: str, stdin: bytes = b"", timeout: float = 300) -> bytes:
    """What git printed."""
    done = run(root, *arguments, stdin=stdin, timeout=timeout)
    if done.returncode:
        raise GitFailed(arguments, (done.stderr + done.stdout[-2000:]).decode(errors="replace"))
    return done.stdout


def ask(root: Path, *arguments: str) -> str:
    """The answer to a query that fails when there is none, such as `merge-base`; then it is empty."""
    done = run(root, *arguments)
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def listed(root: Path, command: str, *arguments: str) -> list[str]:
    """The fields that a command prints with `-z`."""
    return os.fsdecode(git(root, command, "-z", *arguments)).split("\0")[:-1]


def commit_named(root: Path, revision: str) -> str:
    """Empty if there is no such commit."""
    return ask(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def is_ancestor(root: Path, older: str, newer: str) -> bool:
    return run(root, "merge-base", "--is-ancestor", older, newer).returncode == 0


def read_objects(root: Path, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Many objects, far more quickly than one by one."""
    remaining = iter(ids)
    while chunk := list(islice(remaining, 2000)):
        stream = io.BytesIO(git(root, "cat-file", "--batch", stdin="\n".join(chunk).encode()))
        for id in chunk:
            yield id, stream.read(int(stream.readline().split()[2]) + 1)[:-1]


def run(
    root: Path, *arguments: str, stdin: bytes = b"", timeout: float = 300, interactive: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """Only an `interactive` run may ask for a password."""
    env = _environment(root, interactive)
    if not (program := shutil.which("git", path=env.get("PATH"))):  # Windows would ignore the PATH in `env`.
        raise GitmemError("This needs the git program, which is not on PATH; install git.")
    # Files in place of pipes and a session of its own: if we are killed, git still finishes and leaves no lock.
    # Without a terminal, ssh cannot prompt either.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(
            # This also runs in the user's projects, whose settings must start no file monitor on our account.
            [program, "-C", str(root), "-c", "core.fsmonitor=false", *arguments],
            stdin=given,
            stdout=out,
            stderr=errors,
            env=env,
            start_new_session=not interactive,
            creationflags=0 if interactive else _NO_WINDOW,
        )
        if not _finished(process, timeout, own_group=not interactive):
            raise GitFailed(arguments, f"no answer within {timeout:g} seconds")
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, process.returncode, out.read(), errors.read())


def _finished(process: subprocess.Popen[bytes], timeout: float, own_group: bool) -> bool:
    # Popen.wait(timeout) polls, which would add up to 50 ms to every call.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(timeout)
    if not waiter.is_alive():
        return True
    if own_group and sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)  # On SIGTERM git removes its lock files.
    process.terminate()
    waiter.join(5)
    return False


def _environment(root: Path, interactive: bool) -> Mapping[str, str]:
    given = environment.current()
    inherited = {name: value for name, value in given.items() if not name.startswith("GIT_") or _KEPT.match(name)}
    ours = {
        "GIT_CEILING_DIRECTORIES": str(root.absolute().parent),  # Never fall through to a repository around the store.
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "LANGUAGE": "en",
    }
    return inherited | ours | ({} if interactive else _NO_PROMPTS)
