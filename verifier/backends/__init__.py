"""The adapters, a folder each, and what they share."""
