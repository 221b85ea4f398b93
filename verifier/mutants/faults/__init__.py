"""The faults, by family. `catalogue` imports them."""
