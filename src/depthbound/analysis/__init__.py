"""What arrays say about depth and complexity, however they were made."""
