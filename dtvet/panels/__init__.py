"""A candidate's panels as plain data, which the window and the reports both draw."""
