"""`import`: a bundle from tables of any model's items and advice."""
