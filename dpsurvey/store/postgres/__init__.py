"""The PostgreSQL back end, which any number of nodes can share."""
