"""`gitmem distill`."""
