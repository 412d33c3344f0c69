"""Exchanging memories with remotes and teams, with no merge left for a person to finish."""
