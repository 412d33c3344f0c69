"""Turning what was said and done in sessions into memories."""
