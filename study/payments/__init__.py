"""Paying: who is owed what, whether the recruiter agrees, and what has been paid."""
