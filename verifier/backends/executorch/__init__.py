"""ExecuTorch, by way of a PyTorch module."""
