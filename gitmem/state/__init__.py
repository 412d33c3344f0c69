"""What this machine knows and git does not. All SQL is here, one table a file."""
