"""Cases as C data for a board without an operating system, and the log that it prints."""
