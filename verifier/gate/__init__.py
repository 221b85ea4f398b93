"""From outcomes to an exit code, given what the user expects."""
