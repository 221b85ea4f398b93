"""Turns specs into cases, and cases into a suite on disk."""
