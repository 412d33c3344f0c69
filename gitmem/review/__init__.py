"""What waits for a person: the review queue, and proposals to tidy."""
