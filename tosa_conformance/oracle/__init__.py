"""What a graph means: whether it is legal, what it needs, and which results are right."""
