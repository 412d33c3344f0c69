"""`gitmem doctor`."""

import click

from gitmem.api import Caller
from gitmem.cli.console import Console, example, json_option
from gitmem.doctor import examine
from gitmem.doctor.findings import Finding
from gitmem.text import count

_COLOURS = {"ok": "green", "fixed": "green", "skip": None, "warn": "yellow", "fail": "red"}


@click.command(epilog=example("gitmem doctor --fix", "gitmem doctor --session last"))
@click.option("--fix", is_flag=True, help="First apply the cures that are safe.")
@click.option("--session", metavar="ID", help="Check what the hooks made of this session, or of the `last`.")
@json_option
@click.pass_obj
def doctor(console: Console, fix: bool, session: str | None, as_json: bool) -> int:
    """Check that everything works, and say how to mend what does not.

    Exits with 1 if any check fails. A warning alone does not.
    """
    if fix:
        console.require_user("apply fixes")
    caller = Caller(console.env, console.cwd, source="cli")
    tried = list(examine.mend(caller)) if fix else []
    found = []
    for finding in examine.one_session(caller, session) if session else examine.everything(caller):
        found.append(finding)
        if not as_json:
            _show(console, finding.status, finding)
    fixed = [old for old in tried if not any(new.check == old.check and new.fix for new in found)]
    failures = [finding for finding in found if finding.status == "fail"]
    if as_json:
        console.json({"ok": not failures, "checks": list(map(_as_json, found)), "fixed": list(map(_as_json, fixed))})
    else:
        for finding in fixed:
            _show(console, "fixed", finding._replace(cure=""))
        fixable = 0 if fix else sum(bool(finding.fix) for finding in failures)
        hint = f"; `gitmem doctor --fix` can mend {fixable}" if fixable else ""
        warnings = sum(finding.status == "warn" for finding in found)
        console.remark(f"{count(len(failures), 'failure')}, {count(warnings, 'warning')}{hint}.")
    return 1 if failures else 0


def _show(console: Console, status: str, finding: Finding) -> None:
    word = console.style(f"{status.upper() if status == 'fail' else status:5}", fg=_COLOURS[status])
    console.say(f"{word} {finding.check:16} {finding.message}")
    if finding.cure:
        console.say(f"{'':23}{finding.cure}")
    console.stdout.flush()


def _as_json(finding: Finding) -> dict[str, object]:
    named = {"check": finding.check, "status": finding.status, "message": finding.message}
    return named | {"cure": finding.cure or None, "fixable": bool(finding.fix)}
