"""The JSON Lines report, and the views that are rendered from it."""
