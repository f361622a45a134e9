"""Making releases, which are public, and charging them to the ledger."""
