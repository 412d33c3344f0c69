"""`config.json` and the environment, read afresh for every request."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.home import Home, expand

LIFECYCLE_EVENTS = ("preStore", "postStore", "preRecall", "postRecall", "preForget", "postForget")
MAX_CONFIG_BYTES = 1024 * 1024
MAX_TIMEOUT_SECONDS = 86400
_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


class LifecycleHook(NamedTuple):
    event: str
    command: str
    timeout: float


class Settings(NamedTuple):
    store: str = ""
    hooks_disabled: bool = False
    hook_debug: bool = False
    excluded_projects: tuple[str, ...] = ()
    recall_limit: int = 5
    recall_max_chars: int = 2000
    start_max_chars: int = 6000
    semantic: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"
    learning: bool = True
    episode_days: int = 14
    worker: bool = True
    worker_idle_seconds: int = 1800
    auto_sync: bool = True
    compact_requires_file: str = ""
    consolidate_report: bool = False
    extractor: str = ""
    extractor_daily_limit: int = 20
    hooks: tuple[LifecycleHook, ...] = ()
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name, and the repos that share memories
    problem: str = ""  # what is wrong with config.json, if anything

    def hooks_for(self, event: str) -> list[LifecycleHook]:
        return [hook for hook in self.hooks if hook.event == event]


NAMES = tuple(name for name in Settings._fields if name not in ("hooks", "groups", "problem"))
VARIABLES = {name: f"GITMEM_{name.upper()}" for name in NAMES}


def config_key(name: str) -> str:
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), name)


def name_of(key: str) -> str | None:
    """`recallLimit`, `recall_limit` and `recall-limit` are one setting."""
    return next((name for name in NAMES if _bare(name) == _bare(key)), None)


def load(home: Home, env: Mapping[str, str]) -> Settings:
    settings = _from_file(home)
    given = {name: convert(name, env[variable], variable) for name, variable in VARIABLES.items() if env.get(variable)}
    return settings._replace(**given)


def store_folder(home: Home, current: Settings, env: Mapping[str, str]) -> Path:
    return home.path / expand(current.store or "store", env)


def convert(name: str, value: Any, where: str) -> Any:
    match Settings._field_defaults[name]:
        case bool():
            if (flag := _FLAGS.get(str(value).strip().lower())) is None:
                raise GitmemError(f"{where} must be true or false.")
            return flag
        case int():
            if not re.fullmatch(r"\d{1,9}(\.0+)?", str(value).strip()):
                raise GitmemError(f"{where} must be a whole number.")
            return int(float(value))
        case tuple():
            items = value.split(",") if isinstance(value, str) else value
            if isinstance(value, str) and value.lstrip().startswith("["):  # Taken as a name, it would exclude nothing.
                try:
                    items = json.loads(value)
                except (ValueError, RecursionError):
                    raise GitmemError(f"{where} takes names or paths with commas between, and no brackets.") from None
            if not isinstance(items, list) or not all(map(_is_text, items)):
                raise GitmemError(f"{where} must be a list of names or paths.")
            return tuple(item.strip() for item in items if item.strip())
        case _:
            if not _is_text(value):
                raise GitmemError(f"{where} must be text.")
            return value


def store_value(home: Home, name: str, value: Any) -> None:
    """Set one key of `config.json`, or remove it with None."""
    data = _read(home.config)
    if data == b"":  # Its last valid form holds, whose gates and exclusions must not be lost.
        data = _read(home.last_valid_config)
    config = _decode(data or b"{}", home.config)
    config = {key: old for key, old in config.items() if _bare(key) != _bare(name)}
    if value is not None:
        config[config_key(name)] = value
    home.create()
    text = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
    write_atomically(home.config.resolve(), text.encode(errors="backslashreplace"))
    _from_file(home)


def _from_file(home: Home) -> Settings:
    last_valid, data = _read(home.last_valid_config), _read(home.config)
    if data is None and last_valid:
        time.sleep(0.05)  # Some editors move the file away for an instant as they save.
        if (data := _read(home.config)) is None:
            with suppress(OSError):
                home.last_valid_config.unlink()
    # An editor's save also empties the file for an instant, which must not open the gates.
    if data is None or not (data.strip() or last_valid):
        return Settings()
    try:
        settings = _parse(data, home.config)
    except GitmemError as error:
        if not last_valid:
            raise
        return _parse(last_valid, home.last_valid_config)._replace(problem=f"{error} Its last valid form holds.")
    if data != last_valid:
        with suppress(OSError):
            home.create()
            write_atomically(home.last_valid_config, data)
    return settings


def _read(path: Path) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return None


def _decode(data: bytes, path: Path) -> dict[str, Any]:
    if len(data) > MAX_CONFIG_BYTES:
        raise GitmemError(f"{path} is larger than {MAX_CONFIG_BYTES >> 20} MB; shorten it.")
    try:
        config = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise GitmemError(f"{path} is not valid JSON ({error}); repair it.") from None
    if not isinstance(config, dict):
        raise GitmemError(f"{path} must hold one JSON object; repair it.")
    return config


@lru_cache(maxsize=4)
def _parse(data: bytes, path: Path) -> Settings:
    values: dict[str, Any] = {}
    for key, value in _decode(data, path).items():
        if value is None:
            continue
        if _bare(key) == "hooks":
            values["hooks"] = _lifecycle_hooks(value, path)
        elif _bare(key) == "groups":
            values["groups"] = _groups(value, path)
        elif name := name_of(key):
            values[name] = convert(name, value, f"`{key}` in {path}")
        else:
            values["problem"] = f"`{key}` in {path} is not a setting; see `gitmem config list`."
    return Settings(**values)


def _groups(block: Any, path: Path) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if not isinstance(block, dict):
        raise GitmemError(f"`groups` in {path} must map each group's name to a list of repos.")
    lists = {name: convert("excluded_projects", repos, f"`groups.{name}` in {path}") for name, repos in block.items()}
    return tuple((name, tuple(repo.lower().replace("/", "--") for repo in repos)) for name, repos in lists.items())


def _lifecycle_hooks(block: Any, path: Path) -> tuple[LifecycleHook, ...]:
    if not isinstance(block, dict):
        raise GitmemError(f"`hooks` in {path} must map events to lists of commands.")
    hooks = []
    for key, entries in block.items():
        event = next((event for event in LIFECYCLE_EVENTS if _bare(event) == _bare(key)), None)
        if not event:
            raise GitmemError(f"`hooks.{key}` in {path} is no event; use one of {', '.join(LIFECYCLE_EVENTS)}.")
        try:
            for entry in entries or []:
                fields = {_bare(name): value for name, value in entry.items() if value is not None}
                hook = LifecycleHook(event, fields["command"].strip(), float(fields.get("timeoutseconds", 10)))
                if not 0 < hook.timeout <= MAX_TIMEOUT_SECONDS:
                    raise GitmemError(
                        f"`timeoutSeconds` in {path} must be above 0 and at most {MAX_TIMEOUT_SECONDS:,}."
                    )
                if _FLAGS[str(fields.get("enabled", True)).lower()]:
                    hooks.append(hook)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            example = '[{"command": "…", "timeoutSeconds": 10, "enabled": true}]'
            raise GitmemError(f"`hooks.{key}` in {path} must look like {example}.") from None
    return tuple(hooks)


def _is_text(value: Any) -> bool:
    """JSON can spell characters that no path or command can hold."""
    return isinstance(value, str) and not re.search("[\0\ud800-\udc7f\udd00-\udfff]", value)


def _bare(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")
