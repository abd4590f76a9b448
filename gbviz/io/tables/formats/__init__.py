"""A reader for each format of table file.

To add one, write its module here, give it a signature in `detection`, and call it from
`io/tables/files.py`.
"""
