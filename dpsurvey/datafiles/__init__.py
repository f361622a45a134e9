"""Reading CSV, TSV and xlsx files as people save them, from a binary stream.

Rows are numbered as a spreadsheet shows them. A refusal's field is `file`, or the option that
would settle it; its message names the row, the column and the command's flag.
"""
