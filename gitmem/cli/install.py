"""`gitmem install` and `gitmem uninstall`."""

import json
import os
import sys
from pathlib import Path

import click

from gitmem.errors import GitmemError
from gitmem.install import NAMES, Plan, Target, host_named, is_present, status, wired
from gitmem.project import locate
from gitmem.text import count

_HOSTS = click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(NAMES, case_sensitive=False))
_DRY_RUN = click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
_YES = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@click.command()
@_HOSTS
@click.option("--project", is_flag=True, help="Wire this project's config, not the user's.")
@_DRY_RUN
@click.option("--verify", is_flag=True, help="Report drift, write nothing, and exit 1 if there is any.")
@click.option("--list", "listing", is_flag=True, help="List the hosts, their events and how each was verified.")
@click.option("--json", "as_json", is_flag=True, help="With --list or --verify, print JSON.")
@_YES
def install(
    names: tuple[str, ...], project: bool, dry_run: bool, verify: bool, listing: bool, as_json: bool, yes: bool
) -> None:
    """Wire hooks, MCP and rules into agent hosts: those named, or those found on this machine.

    \b
    Example: gitmem install claude-code codex
    """
    folder = _project_folder() if project else None
    if listing:
        return _list(names or NAMES, as_json)
    if verify:
        return _verify([Target(name, folder) for name in names] or _among(wired(os.environ), (), folder), as_json)
    targets = [Target(name, folder) for name in names or _choose(ask=not (yes or dry_run), project=project)]
    plan = Plan(os.environ)
    for target in targets:
        plan.install(target)
    _carry_out(plan, dry_run, "Already wired; nothing changed.")
    if targets and not dry_run:
        _say_what_remains(targets)
        _first_run(interactive=not yes and sys.stdin.isatty())


@click.command()
@_HOSTS
@click.option("--project", is_flag=True, help="Only from this project's config.")
@_DRY_RUN
@_YES
def uninstall(names: tuple[str, ...], project: bool, dry_run: bool, yes: bool) -> None:
    """Take gitmem's entries out of the hosts named, or out of all. Memories stay.

    \b
    Example: gitmem uninstall codex
    """
    folder = _project_folder() if project else None
    plan = Plan(os.environ)
    for target in dict.fromkeys(
        [*_among(plan.wired(), names, folder), *(Target(name, folder) for name in names or NAMES)]
    ):
        plan.uninstall(target)
    if plan.changes and not (names or yes or dry_run) and sys.stdin.isatty():
        click.confirm(f"Take gitmem out of {count(len(plan.changes), 'file')}?", default=True, abort=True, err=True)
    _carry_out(plan, dry_run, "gitmem is not wired there; nothing changed.")


def _project_folder() -> Path:
    folder = locate(Path.cwd()).root or Path.cwd()
    if folder == Path.home().resolve():
        raise GitmemError("Your home folder is not a project; leave out --project, or run this inside one.")
    return folder


def _among(targets: list[Target], names: tuple[str, ...], folder: Path | None) -> list[Target]:
    return [each for each in targets if (not names or each.host in names) and folder in (None, each.project)]


def _choose(ask: bool, project: bool) -> list[str]:
    present = [host for host in map(host_named, NAMES) if is_present(host, os.environ) and (host.hooks or not project)]
    if not present:
        raise GitmemError(f"No agent host was found on this machine; name one of {', '.join(NAMES)}.")
    try:
        return [
            host.name for host in present if not ask or click.confirm(f"Wire {host.title}?", default=True, err=True)
        ]
    except click.Abort:
        raise GitmemError("Nothing was wired, for lack of an answer; name the hosts or pass --yes.") from None


def _carry_out(plan: Plan, dry_run: bool, unchanged: str) -> None:
    if not dry_run:
        plan.apply()
    for change in plan.changes:
        click.echo(change.diff() if dry_run else f"{change.verb}d {change.path}")
    if not plan.changes:
        click.echo(unchanged, err=True)


def _say_what_remains(targets: list[Target]) -> None:
    everywhere = wired(os.environ)
    for target in targets:
        title = host_named(target.host).title
        if approval := status(target, os.environ).approval:
            click.echo(f"{title}: {approval}")
        if target.project and Target(target.host) in everywhere:
            click.echo(f"{title} is also wired for your user, so its hooks may run twice in this project.", err=True)


def _first_run(interactive: bool) -> None:
    from gitmem import Store
    from gitmem.cli.setup import prepare

    store = Store()
    prepare(store)
    if interactive:
        from gitmem.cli.importing import offer

        offer(store)


def _verify(targets: list[Target], as_json: bool) -> None:
    if not targets:
        raise GitmemError("No host is wired; run `gitmem install`.")
    statuses = [status(target, os.environ) for target in targets]
    if as_json:
        rows = [{**each.target._asdict(), "drift": each.drift, "approved": each.approved} for each in statuses]
        click.echo(json.dumps(rows, default=str, indent=2))
    for each in statuses * (not as_json):
        click.echo(f"{each.target}: " + (f"drifted; run `{each.cure}`" if each.drift else "ok"))
        for line in [*each.drift, *[each.approval] * (each.approved is False)]:
            click.echo(f"  {line}")
    if any(each.drift for each in statuses):
        sys.exit(1)


def _list(names: tuple[str, ...], as_json: bool) -> None:
    installed = {target.host for target in wired(os.environ)}
    rows = [
        {
            "host": host.name,
            "state": "wired" if host.name in installed else "found" if is_present(host, os.environ) else "not found",
            "verified": f"run at {host.version}" if host.version else "from its docs only",
            "events": list(host.hooks),
        }
        for host in map(host_named, names)
    ]
    if as_json:
        return click.echo(json.dumps(rows, indent=2))
    for row in rows:
        click.echo(f"{row['host']:<16}{row['state']:<11}{row['verified']}")
        click.echo(click.wrap_text(", ".join(row["events"]) or "MCP only", initial_indent="  ", subsequent_indent="  "))
