"""The `.tosa` file."""
