"""Checking rows against what a finished model recorded of its training rows.

`sums` sends the rows through some trees. `placement` compares where they land with the record,
`gains` asks whether their targets give the recorded gains, and `predictions` whether the model
predicts this target at all. `comparison` makes a verdict of the three. If something is off,
`search` tries the usual `causes`.
"""
