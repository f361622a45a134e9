"""Run the app under granian, as `dpsurvey serve` does."""
