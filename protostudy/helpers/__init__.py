"""Plumbing that knows nothing of studies: files, tables, typed settings, money and the console."""
