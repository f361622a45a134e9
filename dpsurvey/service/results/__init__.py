"""Estimates and exports of the reports. They are private to the organiser and cost no budget."""
