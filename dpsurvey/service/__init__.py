"""What users do, one module each. The pages, the API and the commands all call these."""
