"""Effects for one stage after another, each computed from the last by the trees in between."""
