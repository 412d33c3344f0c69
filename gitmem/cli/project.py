"""`gitmem project`."""
