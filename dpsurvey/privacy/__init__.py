"""Mechanisms, partitioning and accounting: numbers in, numbers out."""
