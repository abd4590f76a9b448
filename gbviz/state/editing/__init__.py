"""Changes made by dragging: overruling a split, and painting points."""
