"""The MCP front. Only `server` imports the SDK, which is slow to load; the worker runs `tools`."""
