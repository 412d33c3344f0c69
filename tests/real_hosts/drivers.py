"""How to point each real host at the scripted model and give it one prompt."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.real_hosts.scripted_model import PORT

URL = f"http://127.0.0.1:{PORT}"


class Driver(NamedTuple):
    command: str  # the prompt goes last
    env: dict[str, str]
    files: dict[str, str]  # under the home folder, written before gitmem is installed; PROJECT is the project's path
    shell: Callable[[str], dict]  # the step that runs a shell command
    mcp: Callable[[str, dict], dict]  # the step that calls one of our tools
    add_plugin: tuple[str, ...] = ()  # the commands that install it from the folder REPOSITORY


def _shell(name, key="command", **extra):
    return lambda command: {"name": name, "input": {key: command, **extra}}


def _mcp(prefix):
    return lambda tool, arguments: {"name": prefix + tool, "input": arguments}


def _mcp_from_code(tool, arguments):
    return {"name": "execute", "input": {"code": f"return await tools.gitmem.{tool}({json.dumps(arguments)})"}}


def _marketplace(program, verb="install"):
    return f"{program} plugin marketplace add REPOSITORY", f"{program} plugin {verb} gitmem@gitmem"


def _on(*names):
    return dict.fromkeys(names, "1")


CODEX_CONFIG = f"""model = "gpt-5.5"
model_provider = "mock"
mcp_optional_startup_grace_ms = 30000  # The scripted model calls a tool sooner than a busy machine starts the server.
[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[analytics]
enabled = false
[projects."PROJECT"]
trust_level = "trusted"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
    "models": {"mock": {}},
}
COMMAND_CODE_PROVIDER = {"baseURL": f"{URL}/v1", "apiKey": False, "models": {"mock": {}}}

DRIVERS = {
    "claude-code": Driver(
        "claude --allowedTools Bash,Read,Write,Edit,Agent --permission-mode default -p",
        {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy"}
        | _on("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
        {".claude.json": '{"projects": {"PROJECT": {"hasTrustDialogAccepted": true}}}'},
        _shell("Bash"),
        _mcp("mcp__gitmem__"),
        _marketplace("claude"),
    ),
    "codex": Driver(
        "codex exec --sandbox danger-full-access",
        {"MOCK_KEY": "dummy"},
        {".codex/config.toml": CODEX_CONFIG},
        _shell("exec_command", "cmd"),
        lambda tool, arguments: {"name": tool, "namespace": "mcp__gitmem", "input": arguments},
        _marketplace("codex", "add"),
    ),
    "gemini": Driver(
        "gemini -m gemini-2.5-pro --approval-mode yolo -p",
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy"},
        {
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
            ".gemini/trustedFolders.json": '{"PROJECT": "TRUST_FOLDER"}',
        },
        _shell("run_shell_command"),
        _mcp("mcp_gitmem_"),
        ("gemini extensions install REPOSITORY --consent",),
    ),
    "copilot": Driver(
        "copilot --allow-all-tools -p",
        {
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        },
        {".copilot/config.json": '{"trustedFolders": ["PROJECT"]}'},
        _shell("bash", description="Run a command"),
        _mcp("gitmem-"),
        _marketplace("copilot"),
    ),
    "opencode": Driver(
        "opencode run",
        {"npm_config_offline": "true"}
        | _on("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS"),
        {".config/opencode/opencode.json": json.dumps({"model": "mock/mock", "provider": {"mock": OPENCODE_PROVIDER}})},
        _shell("bash", description="Run a command"),
        _mcp("gitmem_"),
    ),
    "command-code": Driver(
        "cmd -m mock/mock --skip-onboarding --no-auto-update --trust --yolo -p",
        {"COMMAND_CODE_API_KEY": "dummy"} | _on("CMD_LOCAL_ONLY", "DO_NOT_TRACK"),
        {".commandcode/providers.json": json.dumps({"provider": {"mock": COMMAND_CODE_PROVIDER}})},
        _shell("shell_command"),
        _mcp("mcp__gitmem__"),
    ),
}
DRIVERS["opencode 2"] = DRIVERS["opencode"]._replace(
    command="opencode2 run --standalone", shell=_shell("shell"), mcp=_mcp_from_code
)
