"""Changes made by hand: overruling a split, painting points, and typing a table."""
