"""Backends that are another program, or the files that one left."""
