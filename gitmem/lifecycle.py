"""Running one of the user's lifecycle hooks. As a program, it runs post hooks after their caller has moved on."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from gitmem.home import Home

MAX_OUTPUT_BYTES = 8 * 1024 * 1024


class Outcome(NamedTuple):
    failure: str  # empty if it exited 0
    output: str


def run(command: str, given: str, timeout: float, home: Home, env: Mapping[str, str]) -> Outcome:
    # Files, not pipes: a child that keeps a pipe open must not keep us waiting.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(given.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command,
                shell=True,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=home.path,
                env=env,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Outcome(f"it could not start ({error})", "")
        if not _finishes(process, timeout):
            return Outcome(f"it timed out after {timeout:.3g} s", "")
        if stdout.seek(0, os.SEEK_END) > MAX_OUTPUT_BYTES:  # A rewrite that was cut would pass for none.
            return Outcome(f"it printed more than {MAX_OUTPUT_BYTES >> 20} MB", "")
        stdout.seek(0)
        stderr.seek(0)
        output, remarks = (file.read(MAX_OUTPUT_BYTES).decode(errors="replace").strip() for file in (stdout, stderr))
    return Outcome((remarks or output or f"it exited with {process.returncode}") if process.returncode else "", output)


def _finishes(process: subprocess.Popen[bytes], timeout: float) -> bool:
    # `wait(timeout)` polls, which would add up to 50 ms to every gate.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    try:
        waiter.join(timeout)
        return not waiter.is_alive()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)


if __name__ == "__main__":
    for event, command, given, timeout in json.load(sys.stdin):
        if failure := run(command, given, timeout, Home.of(os.environ), os.environ).failure:
            Home.of(os.environ).log(f"{event} hook `{command}` failed: {failure[:1000]}")
