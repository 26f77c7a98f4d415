"""From a classifier that is already trained to a bundle that explains it."""
