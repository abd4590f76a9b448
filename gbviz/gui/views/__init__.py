"""A package per tab, each with a `build(controller)` that `gui/tabs.py` lists.

A view draws a `Snapshot`. It imports no other tab, and asks `snapshot.display` whatever depends
on the model's task, method or library.
"""
