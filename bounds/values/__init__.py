"""The value of a threshold, a bound or any other formula, at numbers that the user gives."""
