"""From a backend's answer to an outcome."""
