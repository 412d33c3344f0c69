"""Looking at a home as it is, broken or not. Nothing is caught up on or mended unless a finding's `fix` is called."""
