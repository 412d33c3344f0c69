"""Keeping a store worth reading: learning from sessions, following the code, reviewing and consolidating."""
