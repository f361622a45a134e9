"""A survey from draft to deletion, and the responses that it collects on the way."""
