"""The processes that run a backend, apart from the cases and from each other."""
