"""Measure a real server's speed and memory, on Linux only. `make bench` runs this."""
