"""Finding the table in a grid of text cells: its separator, header, body and footer."""
