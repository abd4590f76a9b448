"""Small tables to work by hand: typing a new one, and printing its worksheet."""
