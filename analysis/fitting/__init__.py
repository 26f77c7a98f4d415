"""The arithmetic behind the crossed test and the mixed model."""
