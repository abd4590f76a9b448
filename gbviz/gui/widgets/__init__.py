"""Controls and layout helpers that several views or dialogs share."""
