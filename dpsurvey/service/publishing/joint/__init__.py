"""Joint releases: the shares of many questions, and of their subgroups, in one step."""
