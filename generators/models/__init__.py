"""Cases from a user's own model."""
