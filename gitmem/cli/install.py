"""Wiring gitmem into agent hosts, and taking it out."""

from pathlib import Path

import click

from gitmem.api.hosts import ALL_NAMES, Change, Hosts, Status, Target
from gitmem.cli.console import Console, example, json_option, yes_option
from gitmem.cli.importing import offer
from gitmem.cli.indexing import prepare
from gitmem.errors import GitmemError
from gitmem.project import locate
from gitmem.text import count

Names = tuple[str, ...]
_HOST = click.Choice(ALL_NAMES, case_sensitive=False)
hosts_argument = click.argument("names", metavar="[HOST]...", nargs=-1, type=_HOST)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")


@click.command(epilog=example("gitmem install", "gitmem install claude-code codex --dry-run"))
@hosts_argument
@click.option("--project", is_flag=True, help="Wire this project's config, not the user's.")
@dry_run_option
@click.option("--verify", is_flag=True, help="Report drift, write nothing, and exit 1 if there is any.")
@click.option("--list", "listing", is_flag=True, help="List the hosts, their events and how each was verified.")
@json_option
@yes_option
@click.pass_obj
def install(
    console: Console, names: Names, project: bool, dry_run: bool, verify: bool, listing: bool, as_json: bool, yes: bool
) -> int:
    """Wire hooks, MCP and rules into agent hosts.

    With no HOST, it finds those on this machine and asks about each.
    """
    hosts, folder = Hosts(console.env), _project_folder(console) if project else None
    if listing:
        return _list(console, hosts, names or ALL_NAMES, as_json)
    if verify:
        return _verify(console, hosts, names, folder, as_json)
    names = names or _choose(console, hosts, ask=not (yes or dry_run), project=project)
    changes = hosts.install(names, folder, dry_run=dry_run)
    _report(console, changes, dry_run, as_json, "Already wired; nothing changed." if names else "Nothing changed.")
    if names and not dry_run:
        prepare(console.store(), console)
        if offered := console.interactive and not yes and bool(changes):
            offer(console)
        _say_what_is_next(console, hosts, [Target(name, folder) for name in names], as_json, offered)
    return 0


@click.command(epilog=example("gitmem uninstall codex"))
@hosts_argument
@click.option("--project", is_flag=True, help="Only from this project's config.")
@dry_run_option
@json_option
@yes_option
@click.pass_obj
def uninstall(console: Console, names: Names, project: bool, dry_run: bool, as_json: bool, yes: bool) -> None:
    """Take gitmem out of the hosts named, or of all. Memories stay."""
    hosts, folder = Hosts(console.env), _project_folder(console) if project else None
    if console.interactive and not (names or dry_run) and (planned := hosts.uninstall((), folder, dry_run=True)):
        console.confirm(f"Take gitmem out of {count(len(planned), 'file')}?", yes)
    changes = hosts.uninstall(names, folder, dry_run=dry_run)
    _report(console, changes, dry_run, as_json, "gitmem is not wired there; nothing changed.")
    for host in hosts.known():
        if host.name in (names or ALL_NAMES) and not project and hosts.state(host) == "plugin":
            console.remark(f"{host.title} still has the gitmem plugin; remove that in {host.title}.")


def _project_folder(console: Console) -> Path:
    folder = locate(console.cwd).root
    if folder is None or folder == console.path("~").resolve():
        raise GitmemError("This folder is not a project; leave out --project, or run this inside one.")
    return folder


def _choose(console: Console, hosts: Hosts, ask: bool, project: bool) -> Names:
    found = [host for host in hosts.known() if hosts.state(host) != "not found" and (host.hooks or not project)]
    if not found:
        raise GitmemError(f"No agent host was found on this machine; name one of {', '.join(ALL_NAMES)}.")
    if ask and not console.stdin.isatty():
        raise GitmemError(f"Found {', '.join(host.name for host in found)}; name those to wire, or add --yes.")
    return tuple(host.name for host in found if not ask or click.confirm(f"Wire {host.title}?", default=True, err=True))


def _report(console: Console, changes: list[Change], dry_run: bool, as_json: bool, unchanged: str) -> None:
    if as_json:
        return console.json([{"path": str(each.path), "change": each.verb} for each in changes])
    for change in changes:
        console.say(change.diff() if dry_run else f"{change.verb}d {change.path}")
    if not changes:
        console.remark(unchanged)


def _say_what_is_next(console: Console, hosts: Hosts, targets: list[Target], as_json: bool, offered: bool) -> None:
    say = console.remark if as_json else console.say
    statuses = [hosts.status(target, locate(console.cwd).root) for target in targets]
    for status in statuses:
        target, title = status.target, status.host.title
        for step in filter(None, (status.disabled, status.approval)):
            say(console.style(f"{title}: {step}", fg="yellow"))
        if status.plugin:
            say(f"{title} also has the gitmem plugin, which now adds only its commands.")
        elif target.project and Target(target.host) in hosts.connected():
            console.remark(f"{title} is also wired for your user, so its hooks may run twice in this project.")
    if not offered and any(hosts.last_used(status.host) for status in statuses):
        say("`gitmem import` brings in your past sessions and rules.")
    where = " or ".join(status.host.title for status in statuses) if len(statuses) < 3 else "your agent"
    say(f"Next: start a new session in {where} and work as usual. Afterwards `gitmem doctor` shows that it works.")


def _verify(console: Console, hosts: Hosts, names: Names, folder: Path | None, as_json: bool) -> int:
    targets = [each for each in hosts.connected() if folder in (None, each.project)]
    targets = [each for each in targets if not names or each.host in names]
    targets += [Target(name, folder) for name in names if all(each.host != name for each in targets)]
    if not targets:
        raise GitmemError("No host is wired; run `gitmem install`.")
    rows = []
    for host, project in targets:
        status = hosts.status(Target(host, project), locate(console.cwd).root)
        problems = [*status.drift, status.disabled] if status.disabled else status.drift
        rows.append({"host": host, "project": project and str(project), "drift": problems, "approved": status.approved})
        if not as_json:
            console.say(f"{status.target}: " + "\n  ".join(_verdict(status, problems)))
    if as_json:
        console.json(rows)
    return 1 if any(row["drift"] for row in rows) else 0


def _verdict(status: Status, problems: list[str]) -> list[str]:
    if problems:
        return [f"drifted; run `{status.cure}`" if status.drift else "turned off", *problems]
    return ["awaits approval", status.approval] if status.approved is False else ["ok"]


def _list(console: Console, hosts: Hosts, names: Names, as_json: bool) -> int:
    rows = []
    for host in (host for host in hosts.known() if host.name in names):
        verified = f"run at {host.version}" if host.version else "from its docs only"
        state = hosts.state(host)
        rows.append({"host": host.name, "state": state, "verified": verified, "events": list(host.hooks)})
        if not as_json:
            events = click.wrap_text(", ".join(host.hooks) or "MCP only", console.width, "  ", "  ")
            console.say(f"{host.name:16}{state:11}{verified}\n{console.style(events, dim=True)}")
    if as_json:
        console.json(rows)
    return 0
