"""From a table to a `Dataset`: the target, each column's role, and the test rows.

A `Source` is a table together with the `Recipe` that holds those choices.
"""
