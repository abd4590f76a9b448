"""A finished model with a table of rows: which columns are whose, and whether the rows fit."""
