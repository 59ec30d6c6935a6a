"""What a user asks of a whole study: its quality, the status of its tags, and what changed."""
