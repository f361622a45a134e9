"""What a survey will be able to tell, and what to think over before it opens."""
