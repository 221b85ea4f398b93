"""From many failures to a few causes."""
