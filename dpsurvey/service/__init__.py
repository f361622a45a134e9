"""What users do. The pages, the API and the commands all call these services."""
