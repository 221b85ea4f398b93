"""Writes a TOSA graph as a TFLite model, or as one in Circle, which extends that format."""
