"""Reading other people's tables, whose columns get their roles from the report's options."""
