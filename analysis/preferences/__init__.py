"""Which of two methods people prefer: win rates, strengths and leans, and how they are shown."""
