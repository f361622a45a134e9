"""The store as one SQLite file. Its classes implement their namesakes in `store.interface`."""
