"""The large picture: one round in four beats, over the data."""
