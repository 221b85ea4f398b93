"""The mistakes, by family. `catalogue` imports them."""
