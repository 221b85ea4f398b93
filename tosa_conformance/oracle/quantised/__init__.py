"""Groups of TOSA operators that ONNX and TFLite have as one quantised operator."""
