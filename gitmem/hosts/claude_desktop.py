"""Claude Desktop, from its documentation. It has MCP and no hooks."""

from collections.abc import Iterator

from gitmem.hosts.base import Host
from gitmem.hosts.wiring import APPLICATIONS, Entry, Site, mcp_server


def wiring(site: Site) -> Iterator[Entry]:
    if site.project is None:
        # The build from the Microsoft Store reads a copy of that folder inside its package.
        packaged = sorted(site.home.glob("AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude"))
        yield mcp_server(site._replace(config=packaged[0]) if packaged else site, "claude_desktop_config.json")


HOST = Host(
    name="claude-desktop",
    title="Claude Desktop",
    folder=f"{APPLICATIONS}/Claude",
    approval="Restart Claude Desktop.",
    wiring=wiring,
)
