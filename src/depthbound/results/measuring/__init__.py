"""What follows from the stored nets: bounds, path quantities and scores."""
