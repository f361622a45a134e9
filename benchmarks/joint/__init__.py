"""Joint releases: `python -m benchmarks.joint [margins] [coverage] [speed] [DEFINITION]`."""
