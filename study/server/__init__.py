"""The worker that gunicorn runs: an event loop for the network, and threads for the application."""
