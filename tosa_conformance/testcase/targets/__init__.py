"""Targets: the claim and the limits of one device."""
