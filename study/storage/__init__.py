"""The database: its tables, its connection, and the snapshots kept in it."""
