"""Two-wheeled robots that take one-letter commands: a file for each, and the code that they share."""
