"""Estimators, intervals and planning: numbers in, numbers out."""
