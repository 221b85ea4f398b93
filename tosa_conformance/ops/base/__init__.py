"""What operators are built from."""
