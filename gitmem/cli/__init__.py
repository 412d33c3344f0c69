"""The command line. A command parses, calls the library and prints; `main` turns errors into words."""
