"""Commands that change the keys of several memories at once."""
