"""How fast a real server is, and how much memory it takes: `make bench`. Linux only."""
