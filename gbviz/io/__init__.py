"""Tables, built-in data, projects, and models from other libraries."""
