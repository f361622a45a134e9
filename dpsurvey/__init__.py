"""Surveys for sensitive questions. Only the names in `__all__` are public."""

__all__: list[str] = []
