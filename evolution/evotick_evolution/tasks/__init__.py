"""Tasks: default settings, a fitness function, and what the task knows that helps a search."""
