"""Arm's reference model."""
