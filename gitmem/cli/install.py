"""Wiring gitmem into agent hosts, and taking it out."""

from pathlib import Path

import click

from gitmem.cli.console import Console, example, json_option, yes_option
from gitmem.errors import GitmemError
from gitmem.install import NAMES, Plan, Target, host_named, is_present, status, wired
from gitmem.project import locate
from gitmem.text import count

Names = tuple[str, ...]
hosts_argument = click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(NAMES, case_sensitive=False))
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
    folder = _project_folder(console) if project else None
    if listing:
        return _list(console, names or NAMES, as_json)
    if verify:
        targets = _among(wired(console.env), names, folder)
        unwired = [Target(name, folder) for name in names if not _among(targets, (name,), folder)]
        return _verify(console, targets + unwired, as_json)
    if project and (mcp_only := [name for name in names if not host_named(name).hooks]):
        raise GitmemError(f"{mcp_only[0]} has no project config; leave out --project.")
    targets = [Target(name, folder) for name in names or _choose(console, ask=not (yes or dry_run), project=project)]
    plan = Plan(console.env)
    for target in targets:
        plan.install(target)
    _carry_out(console, plan, dry_run, as_json, "Already wired; nothing changed." if targets else "Nothing changed.")
    if targets and not dry_run:
        _say_what_remains(console, targets, as_json)
        _first_run(console, offer_import=console.interactive and not yes and bool(plan.changes))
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
    folder = _project_folder(console) if project else None
    plan = Plan(console.env)
    recorded = _among(plan.wired(), names, folder)
    for target in dict.fromkeys([*recorded, *(Target(name, folder) for name in names or NAMES)]):
        plan.uninstall(target)
    if plan.changes and console.interactive and not (names or dry_run):
        console.confirm(f"Take gitmem out of {count(len(plan.changes), 'file')}?", yes)
    _carry_out(console, plan, dry_run, as_json, "gitmem is not wired there; nothing changed.")


def _project_folder(console: Console) -> Path:
    folder = locate(console.cwd).root
    if folder is None or folder == console.path("~").resolve():
        raise GitmemError("This folder is not a project; leave out --project, or run this inside one.")
    return folder


def _among(targets: list[Target], names: Names, folder: Path | None) -> list[Target]:
    return [each for each in targets if (not names or each.host in names) and folder in (None, each.project)]


def _choose(console: Console, ask: bool, project: bool) -> list[str]:
    found = [host for host in map(host_named, NAMES) if is_present(host, console.env) and (host.hooks or not project)]
    if not found:
        raise GitmemError(f"No agent host was found on this machine; name one of {', '.join(NAMES)}.")
    if ask and not console.stdin.isatty():
        raise GitmemError(f"Found {', '.join(host.name for host in found)}; name those to wire, or add --yes.")
    return [host.name for host in found if not ask or click.confirm(f"Wire {host.title}?", default=True, err=True)]


def _carry_out(console: Console, plan: Plan, dry_run: bool, as_json: bool, unchanged: str) -> None:
    if not dry_run:
        plan.apply()
    if as_json:
        return console.json([{"path": str(each.path), "change": each.verb} for each in plan.changes])
    for change in plan.changes:
        console.say(change.diff() if dry_run else f"{change.verb}d {change.path}")
    if not plan.changes:
        console.remark(unchanged)


def _say_what_remains(console: Console, targets: list[Target], as_json: bool) -> None:
    everywhere = wired(console.env)
    for target in targets:
        title = host_named(target.host).title
        if approval := status(target, console.env).approval:
            (console.remark if as_json else console.say)(console.style(f"{title}: {approval}", fg="yellow"))
        if target.project and Target(target.host) in everywhere:
            console.remark(f"{title} is also wired for your user, so its hooks may run twice in this project.")


def _first_run(console: Console, offer_import: bool) -> None:
    from gitmem.cli.indexing import prepare  # These load the whole library, which --list and --verify do not need.

    store = console.memories()
    prepare(store)
    if offer_import:
        from gitmem.cli.importing import offer

        offer(store)


def _verify(console: Console, targets: list[Target], as_json: bool) -> int:
    if not targets:
        raise GitmemError("No host is wired; run `gitmem install`.")
    statuses = [status(target, console.env) for target in targets]
    rows = []
    for each in statuses:
        host, project = each.target
        rows.append({"host": host, "project": project and str(project), "drift": each.drift, "approved": each.approved})
        if not as_json:
            console.say(f"{each.target}: " + (f"drifted; run `{each.cure}`" if each.drift else "ok"))
            for line in each.drift or ([each.approval] if each.approved is False else []):
                console.say(f"  {line}")
    if as_json:
        console.json(rows)
    return int(any(each.drift for each in statuses))


def _list(console: Console, names: Names, as_json: bool) -> int:
    installed = {target.host for target in wired(console.env)}
    rows = []
    for host in map(host_named, names):
        state = "wired" if host.name in installed else "found" if is_present(host, console.env) else "not found"
        verified = f"run at {host.version}" if host.version else "from its docs only"
        rows.append({"host": host.name, "state": state, "verified": verified, "events": list(host.hooks)})
        if not as_json:
            events = click.wrap_text(", ".join(host.hooks) or "MCP only", console.width, "  ", "  ")
            console.say(f"{host.name:16}{state:11}{verified}\n{console.style(events, dim=True)}")
    if as_json:
        console.json(rows)
    return 0
