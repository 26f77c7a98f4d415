"""What an analysis starts from: checked answers, with their design and plan."""
