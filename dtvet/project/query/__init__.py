"""The candidates and stars as tables, with their filters and ordering."""
