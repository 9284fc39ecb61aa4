"""One module a view. Views observe the session and never call each other."""
