"""Running a study on Prolific through its API: drafting, recruiting and paying."""
