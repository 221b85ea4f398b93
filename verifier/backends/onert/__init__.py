"""Samsung ONE's runtime, and its Circle format."""
