"""The form that each host's module fills in. Defaults are Claude Code's, which most hosts copy."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gitmem.events import Action, Event, Kind, Reply
from gitmem.hosts import replies
from gitmem.hosts.payload import Payload
from gitmem.hosts.wiring import BEGIN, END, Entry, Shell, Site

Env = Mapping[str, str]
_NO_ENV: Env = {}
ROOM = 9000  # bytes; the lowest cap among most hosts is 10,000 characters or 2,500 tokens

_DEFAULT_FOLDERS = {  # from the user's home
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "APPDATA": "AppData/Roaming",
    "GEMINI_CLI_HOME": ".",
}


class Hook(NamedTuple):
    kind: Kind
    text: str = ""  # the field that holds the event's words
    room: int = 0  # bytes of context that reach the model from this event


def standard_hooks(*, without: tuple[str, ...] = ()) -> dict[str, Hook]:
    """Claude Code's events, less those that a host lacks."""
    hooks = {
        "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
        "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
        "PreToolUse": Hook(Kind.BEFORE_TOOL),
        "PostToolUse": Hook(Kind.TOOL, room=ROOM),
        "PostToolUseFailure": Hook(Kind.TOOL, room=ROOM),
        "Notification": Hook(Kind.NOTIFICATION, "message"),
        "SubagentStart": Hook(Kind.SUBAGENT_START, "agent_type", ROOM),
        "SubagentStop": Hook(Kind.SUBAGENT_STOP, "last_assistant_message"),
        "Stop": Hook(Kind.STOP, "last_assistant_message"),
        "PreCompact": Hook(Kind.BEFORE_COMPACT, "custom_instructions"),
        "PostCompact": Hook(Kind.AFTER_COMPACT, "compact_summary"),
        "SessionEnd": Hook(Kind.SESSION_END),
    }
    return {name: hook for name, hook in hooks.items() if name not in without}


class Fields(NamedTuple):
    """Where the payload keeps each fact, in the notation of `payload.pick`."""

    event: str = "hook_event_name"
    session: str = "session_id"
    folder: str = ""
    cwd: str = "cwd"
    agent: str = "agent_id"
    transcript: str = "transcript_path"
    title: str = "session_title"
    turn: str = "prompt_id|turn_id"
    reason: str = "source|trigger|reason"
    tool: str = "tool_name"
    arguments: str = "tool_input"
    call: str = "tool_use_id"
    output: str = "tool_response"
    error: str = "error"
    success: str = ""  # false there marks a failed call
    exit_code: str = ""


class Tools(NamedTuple):
    """Tool names by what they do, in lower case with spaces between."""

    shell: str = ""
    read: str = ""
    edit: str = ""
    skip: str = ""
    subagent: str = ""  # stands in for a subagent's stop event where the host has none
    exit_code: str = ""  # finds the exit code in a command's output; the match is then removed
    failures: tuple[str, ...] = ()  # how a failed call's output starts, where nothing else marks it

    def action(self, name: str) -> Action:
        name = name.lower()
        if "gitmem" in name and "memory_" in name:
            return Action.SKIP
        groups = {Action.SHELL: self.shell, Action.READ: self.read, Action.EDIT: self.edit, Action.SKIP: self.skip}
        return next((action for action, names in groups.items() if name in names.split()), Action.OTHER)


class Files(NamedTuple):
    """Glob patterns, with spaces between. They start from the host's config folder, `~/` or `$VARIABLE/`."""

    transcripts: str = ""
    memory: str = ""
    rules: str = ""
    project_rules: str = "AGENTS.md"  # from the project's folder
    fallback_rules: str = ""  # loaded only when the project has no file matching the first of `project_rules`


class Setting(NamedTuple):
    """A value in the host's own config, in any of these files: the user's, then the project's."""

    user: str
    project: str
    key: str  # in the notation of `payload.pick`
    value: bool | str = True  # a string stands for a list that mentions it


class Host(NamedTuple):
    name: str
    title: str
    folder: str  # its config folder, from the user's home or from `$VARIABLE/`
    wiring: Callable[[Site], Iterable[Entry]]
    version: str = ""  # the release that was run; empty if the adapter only follows the host's documentation
    programs: tuple[str, ...] = ()
    hooks: Mapping[str, Hook] = {}  # none if it has only MCP
    tools: Tools = Tools()
    files: Files = Files()
    fields: Fields = Fields()
    reply: Callable[[Event, Reply], str] = replies.nested
    decisions: Mapping[Kind, str] = {}  # the events that it refuses by a top-level `decision`, and the word for that
    aliases: Mapping[str, str] = {}  # other spellings of its events, in lower case
    # The events whose answer can carry a line for the user.
    notices: tuple[Kind, ...] = (Kind.SESSION_START, Kind.PROMPT, Kind.BEFORE_TOOL, Kind.STOP)
    folder_variable: str = ""  # moves the config folder
    project_variable: str = ""
    reads_from_root: bool = False  # started in a subfolder, it still loads the config at the repository's top
    transcript_lag: float = 0  # seconds after its stop hook until the turn's answer is on disk
    windows_shell: Shell = "powershell"
    hooks_off: tuple[Setting, ...] = ()  # each turns our hooks off
    plugins: Setting | None = None  # where it lists the plugins that are enabled
    approval: str = ""  # what the user still has to do after `install`
    project_approval: str = ""  # and after `install --project`
    refine: Callable[[Event, Payload, Env], Event | None] = lambda event, payload, env: event
    read_title: Callable[[str, str], str] = lambda transcript, session: ""  # where it is kept beside the transcript
    # The variables in `files` that come from its config and not from the environment.
    variables: Callable[[Path, Env], Env] = lambda config, env: {}

    def event_named(self, spelling: str) -> str:
        """Its key in `hooks`; empty if it has no such event."""
        name = self.aliases.get(spelling.lower(), spelling).lower()
        return next((known for known in self.hooks if known.lower() == name), "")

    def site(self, env: Env, project: Path | None = None) -> Site:
        home, moved = Path(env.get("HOME") or Path.home()), bool(env.get(self.folder_variable))
        return Site(self.name, home, self.config_folder(home, env), project, moved=moved)

    def config_folder(self, home: Path, env: Env) -> Path:
        start, rest = _split(self.folder, home, home, env)
        return home / (env.get(self.folder_variable) or start / rest)

    def transcripts(self, home: Path, env: Env = _NO_ENV) -> list[Path]:
        """Past sessions under the user's home folder, for `transcripts.Reader`."""
        return self._find(self.files.transcripts, home, env)

    def native_memory(self, home: Path, env: Env = _NO_ENV) -> list[Path]:
        """The Markdown files of the host's own memory feature."""
        return self._find(self.files.memory, home, env)

    def rules_files(self, home: Path, project: Path | None = None, env: Env = _NO_ENV) -> list[Path]:
        """The rules files that this host loads by itself: the user's, then the project's."""
        found = self._find(self.files.rules, home, env)
        if project is not None:
            patterns = self.files.project_rules.split()
            if not _glob(project, patterns[0]):
                patterns += self.files.fallback_rules.split()
            found += [path for pattern in patterns for path in _glob(project, pattern)]
        return [path for path in found if not _is_ours(path)]

    def _find(self, patterns: str, home: Path, env: Env) -> list[Path]:
        config = self.config_folder(home, env)
        env = {**env, **self.variables(config, env)}
        places = [_split(pattern, config, home, env) for pattern in patterns.split()]
        return list(dict.fromkeys(path for folder, pattern in places for path in _glob(folder, pattern)))


def _split(pattern: str, usual: Path, home: Path, env: Env) -> tuple[Path, str]:
    """The folder that a pattern starts from, and the rest of it."""
    first, _, rest = pattern.partition("/")
    if first == "~":
        return home, rest
    if not first.startswith("$"):
        return usual, pattern
    value = env.get(first[1:]) or _DEFAULT_FOLDERS.get(first[1:], first)  # With neither, nothing will match.
    start = home / value.removeprefix("~/")
    return (start, rest) if rest else (start.parent, start.name)


def _is_ours(rules: Path) -> bool:
    try:
        text = rules.read_text("utf-8", "replace").strip()
    except OSError:  # Whoever reads it in earnest reports that.
        return False
    return rules.stem == "gitmem" or (text.startswith(BEGIN) and text.endswith(END))


def _glob(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file())
