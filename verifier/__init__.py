"""Runs a backend on cases, judges what it does, and reports."""
