"""Samsung ONE's runtime."""
