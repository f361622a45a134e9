"""The store as one SQLite file in a data folder."""
