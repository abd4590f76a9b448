"""Reading a column of text cells as numbers, dates, truth values or text."""
