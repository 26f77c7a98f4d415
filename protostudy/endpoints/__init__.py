"""Calling a live model: where it is, what a call can cost, and how each one ends."""
