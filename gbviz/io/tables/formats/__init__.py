"""A reader for each format of table file.

To add one, write its module here, with the parameters of `read_parquet`. In `detection`, add its
signature and suffix, and take it off the refused formats. Then call it from `io/tables/files.py`.
"""
