"""The ensemble methods: what each round is fitted to, and how its trees are weighted.

A method is a `base.Trainer`, listed in `training/fit.py`. `sampling` draws each round's rows.
"""
