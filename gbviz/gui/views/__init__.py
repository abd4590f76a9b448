"""One module or package per view. A view draws; it imports no other view."""
