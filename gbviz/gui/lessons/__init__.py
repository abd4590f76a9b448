"""The Lessons menu, and the bar that leads through a lesson."""
