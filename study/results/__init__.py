"""What leaves a study: the export and the archive."""
