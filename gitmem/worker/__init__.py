"""One process a home that keeps everything warm. It only saves time: nothing depends on it."""
