"""Copying and exporting a view or the whole window, as PNG, SVG, PDF or GIF."""
