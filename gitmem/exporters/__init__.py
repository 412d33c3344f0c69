"""Rules for agents that have only the code, written into the project's own files."""
