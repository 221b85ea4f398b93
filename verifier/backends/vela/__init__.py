"""Vela, the compiler for Arm's Ethos-U NPUs."""
