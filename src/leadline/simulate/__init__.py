"""The simulated example survey, with known truth."""
