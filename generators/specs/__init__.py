"""From JSON to a list of cases that are not built yet."""
