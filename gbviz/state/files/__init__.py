"""Opening tables, models and projects as documents, saving them, and tracking unsaved work."""
