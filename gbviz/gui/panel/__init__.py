"""The training panel at the left of the window: data, settings, buttons and scores."""
