"""What everything else stands on: types, graphs, claims, bounds, limits and errors."""
