"""The panel that lists all splits with their flags, by table, by feature or by row."""
