"""The prediction stepper: one row's prediction, tree by tree."""
