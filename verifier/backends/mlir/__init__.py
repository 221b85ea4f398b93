"""MLIR's folders and validator."""
