"""The model as a sum of small pictures."""
