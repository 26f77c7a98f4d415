"""Simulated participants, sent through the real pages."""

USUAL_ACCURACY = 0.6
"""Of a condition for which none is planted."""
