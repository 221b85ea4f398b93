"""Relatives of a case: its parts, smaller forms of it, and forms with one thing changed."""
