"""Rebuilding the problem that a finished tree solved, so that its splits can be scored again.

The split debugger uses this, and so shows the trainer's own gains.
"""
