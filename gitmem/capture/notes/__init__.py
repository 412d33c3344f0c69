"""Markdown files kept level with memories: by `import`, and as a host writes to its own memory."""
