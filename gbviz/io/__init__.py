"""Reading and writing files.

`tables/` reads a file into a DataFrame, and `preparation/` encodes that as a data set. `builtin/`
has the bundled data, `importers/` other libraries' models, and `project/` our own format. Every
write goes through `atomic`.
"""
