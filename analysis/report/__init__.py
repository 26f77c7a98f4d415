"""The report on a study: its page, figures, tables and methods paragraph."""
