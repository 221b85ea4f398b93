"""Runtimes that read ONNX."""
