"""What anyone may read: a survey's releases, and nothing else of its data."""
