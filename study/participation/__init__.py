"""From consent to the end: admission, progress, status and exclusion."""
