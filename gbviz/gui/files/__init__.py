"""The File menu: how tables, models and projects get into the window, and out of it."""

from gbviz.gui.files.menu import Files

install = Files
