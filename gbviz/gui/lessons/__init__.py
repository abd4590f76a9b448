"""The Learn menu, the welcome, and the bar that leads through a lesson."""
