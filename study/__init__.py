"""The server: admits participants, assigns them, serves pages and stores answers."""
