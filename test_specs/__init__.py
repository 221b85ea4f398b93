"""The built-in specs: one JSON file for each operator, and their schema."""
