"""Making training sets, fitting the models to them, and measuring the result."""
