"""What `dpsurvey serve` adds to granian."""
