"""The respondent's pages. They set no cookie, and a level or an answer is never in an address."""
