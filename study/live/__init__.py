"""Participants' turns with live models: storing each one, making its call, and following it."""
