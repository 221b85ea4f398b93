"""The cases that a target adds."""
