"""Validated, frozen values: the survey, its items, reports and releases."""
