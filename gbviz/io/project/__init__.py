"""The parts of a project file: its zip container, and the tables and models inside it.

`state/files/project.py` decides what goes in.
"""
