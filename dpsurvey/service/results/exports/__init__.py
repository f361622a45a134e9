"""Estimates and reports as files. Each is sent in chunks as it is made, and is never saved here.

The store may copy the reports to a scratch file, which has no name and ends with the export.
"""
