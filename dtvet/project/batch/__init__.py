"""Searching many stars: input registration, planning, workers and the second pass."""
