"""Job records, their requests and their results."""
