"""The File menu and its dialogs: how tables, models and projects get in and out of the window."""
