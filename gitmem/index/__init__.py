"""The Whoosh index and the vectors. Both are caches of the files."""

import warnings

# Whoosh predates today's rules on escapes and `is`, and imports many of its modules only when they are first used.
warnings.filterwarnings("ignore", module=r"(.*\W)?whoosh\b")
