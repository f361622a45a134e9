"""Estimates and reports as files. A file is a stream of chunks, and none touches the disk."""
