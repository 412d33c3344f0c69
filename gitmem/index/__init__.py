"""The Whoosh index and the vectors. Both are caches of the files."""
