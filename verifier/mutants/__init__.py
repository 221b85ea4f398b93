"""Faulty and unusual variations on the oracle."""
