"""Fits, named tests and matches: the evidence about a signal."""
