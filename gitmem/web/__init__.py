"""The viewer: pages and JSON routes on loopback, in front of the library."""
