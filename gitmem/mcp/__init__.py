"""The MCP front. `server` speaks the protocol in a small process for each session, and the worker runs `tools`."""
