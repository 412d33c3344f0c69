"""The index and the ranking. Nothing here reads a store: documents arrive through a shelf's `load`."""
