"""Rows as a model sees them: features, the target, and the encoded `Dataset`.

`inputs`, `containers` and `columns` take in tables from Python. `holdout` chooses test rows.
"""
