"""The JSON API. `routes.py` lists its operations."""
