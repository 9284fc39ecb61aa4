"""Simulated transits, binaries, variables and microlensing, and their injection."""
