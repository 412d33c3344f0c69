"""Wiring gitmem into agent hosts as a guest in their files, and taking it out again."""
