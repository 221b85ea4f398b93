"""The IREE compiler and runtime."""
