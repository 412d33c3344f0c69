"""The pages. Each function takes a `Visit` and returns a response."""
