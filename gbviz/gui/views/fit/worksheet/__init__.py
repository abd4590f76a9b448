"""The worksheet: a small table's round, row by row, to be read, edited or worked by hand."""
