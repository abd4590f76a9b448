"""Menu commands and keys that act on the whole window."""
