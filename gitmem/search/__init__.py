"""The ranking and the syntax of queries. Nothing here reads a store: it is given the indexes to search."""
