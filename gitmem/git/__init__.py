"""A store's git repository: safe commits beside a person's own git, and its history. Nothing here knows of `Store`."""
