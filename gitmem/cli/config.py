"""Reading and changing settings."""

import json
from typing import Any

import click

from gitmem import settings
from gitmem.cli.console import Console, example, json_option
from gitmem.errors import GitmemError

key_argument = click.argument(
    "key",
    shell_complete=lambda context, parameter, typed: [
        key for key in map(settings.config_key, settings.NAMES) if key.startswith(typed)
    ],
)


@click.group(invoke_without_command=True, epilog=example("gitmem config list", "gitmem config set recallLimit 3"))
@click.pass_context
def config(context: click.Context) -> None:
    """Show or change this machine's settings."""
    context.obj.require_user("use `gitmem config`")
    if not context.invoked_subcommand:
        context.invoke(list_settings)


@config.command("list", epilog=example("gitmem config list --json"))
@json_option
@click.pass_obj
def list_settings(console: Console, as_json: bool) -> None:
    """Every setting, and the number of lifecycle hooks per event."""
    current = settings.load(console.home, console.env)
    values = {settings.config_key(name): getattr(current, name) for name in settings.NAMES}
    hooks = {event: len(current.hooks_for(event)) for event in settings.LIFECYCLE_EVENTS}
    if as_json:
        console.json(values | {"hooks": hooks})
    else:
        for variable, (key, value) in zip(settings.VARIABLES.values(), values.items(), strict=True):
            origin = f"  (from {variable})" if console.env.get(variable) else ""
            console.say(f"{key:21} {_text(value)}{origin}".rstrip())
        console.say("\n".join(f"hooks.{event:15} {number}" for event, number in hooks.items()))
    if current.problem:
        console.remark(current.problem)


@config.command(epilog=example("gitmem config get recallLimit"))
@key_argument
@click.pass_obj
def get(console: Console, key: str) -> None:
    """Print one setting."""
    console.say(_text(getattr(settings.load(console.home, console.env), _name(key))))


@config.command("set", epilog=example("gitmem config set excludedProjects acme--payroll,~/private"))
@key_argument
@click.argument("value")
@click.pass_obj
def set_setting(console: Console, key: str, value: str) -> None:
    """Change one setting. Lists are separated by commas."""
    if _name(key) == "store":
        raise GitmemError("Move the store with `gitmem init --store DIR`.")
    settings.store_value(console.home, _name(key), settings.convert(_name(key), value, f"`{key}`"))


@config.command(epilog=example("gitmem config unset recallLimit"))
@key_argument
@click.pass_obj
def unset(console: Console, key: str) -> None:
    """Return one setting to its default."""
    settings.store_value(console.home, _name(key), None)


@config.command("path", epilog=example('$EDITOR "$(gitmem config path)"'))
@click.pass_obj
def config_path(console: Console) -> None:
    """Print where config.json is. Lifecycle hooks are edited there."""
    console.say(str(console.home.config))


def _name(key: str) -> str:
    if not (name := settings.name_of(key)):
        raise GitmemError(f"There is no setting {key!r}; see `gitmem config list`.")
    return name


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value)
