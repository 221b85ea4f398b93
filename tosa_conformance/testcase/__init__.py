"""Cases in memory: making, selecting and describing them."""
