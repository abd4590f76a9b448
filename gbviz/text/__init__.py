"""Wording, without Qt: how numbers, rules, steps and findings are written.

`display.ModelDisplay` is what a view asks about how a model is named, scored and shown.
"""
