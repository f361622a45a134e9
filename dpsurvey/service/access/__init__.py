"""Who may act as an organiser, and the log of what they did."""
