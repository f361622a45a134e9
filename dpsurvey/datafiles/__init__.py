"""Reading and analysing files of reports. Rows are numbered as a spreadsheet shows them.

A refusal or a note names the options that would settle it as fields, for the caller to word.
"""
