"""Features, the self-organising map, forests, training and evaluation."""
