"""What a report says besides its tests: who took part, what they said, and what to beware of."""
