"""Who is calling, as far as the environment tells. Fronts need this before they open a store."""

from collections.abc import Mapping

from gitmem import hosts

HOSTS = hosts.NAMES
agent_of = hosts.agent_of
agent_marker = hosts.agent_marker
loads_rules = hosts.loads_rules
_SESSION_VARIABLES = {
    "claude-code": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "gemini": "GEMINI_SESSION_ID",
    "kiro": "KIRO_SESSION_ID",
}


def session(host: str, env: Mapping[str, str]) -> str:
    """An agent that another one started inherits that one's variables, so only the host's own counts."""
    return env.get(_SESSION_VARIABLES.get(host, ""), "")


def is_gate(env: Mapping[str, str]) -> bool:
    """A chore may be waiting for this very gate, so its calls must not wait for chores."""
    return env.get("GITMEM_LIFECYCLE_EVENT", "").startswith("pre")


def project_variable(host: str) -> str:
    return hosts.get(host).project_variable
