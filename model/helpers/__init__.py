"""What the ways of making a bundle share."""
