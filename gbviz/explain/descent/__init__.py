"""One row on its own loss curve: the slope that a tree is fitted to, and the step that follows."""
