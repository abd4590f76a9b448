"""Lessons as data: their files, and the live numbers that their text quotes."""
