"""From scored answers to estimates, and to each hypothesis under every test."""
