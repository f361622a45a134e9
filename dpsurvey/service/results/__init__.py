"""What the stored reports say. All of it is private to the organiser and costs no budget."""
