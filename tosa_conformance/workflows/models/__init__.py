"""Verifying a user's own model, and finding the layer that is wrong."""
