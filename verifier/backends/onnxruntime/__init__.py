"""ONNX Runtime, and the translation of TOSA graphs into ONNX."""
