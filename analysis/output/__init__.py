"""What every page and figure of the analysis shares."""
