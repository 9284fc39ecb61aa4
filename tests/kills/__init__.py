"""SIGKILL at random moments of a migration, a merge and labelling, and checks of what remains."""
