"""Building a draft: the working copy that the builder edits, and saving it as it is typed."""
