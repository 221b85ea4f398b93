"""Writes a TOSA graph as an ONNX model, in the way that exporters do."""
