"""Simulated participants, sent through the real pages."""
