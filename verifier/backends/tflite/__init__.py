"""Runtimes that read TFLite."""
