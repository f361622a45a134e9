"""How often each interval that the product can show holds the truth, given that it is shown."""
