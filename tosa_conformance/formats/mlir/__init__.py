"""MLIR text in the TOSA dialect. docs/mlir.md describes what is written and what is read."""
