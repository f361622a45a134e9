"""Estimates, intervals, tests and planning. `tally` defines the notation that they share."""
