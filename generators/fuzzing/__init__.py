"""Random valid cases, near those of the specs or grown from their links."""
