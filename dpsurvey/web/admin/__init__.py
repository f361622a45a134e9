"""The organiser's pages. `routes.py` lists them, and says who may use each."""
