"""Cleaning, noise models, periodograms and the signals in them."""
