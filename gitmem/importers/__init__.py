"""Bringing in what was written before gitmem: transcripts, hosts' own memory, rules files and notes.

A source is only ever read.
"""
