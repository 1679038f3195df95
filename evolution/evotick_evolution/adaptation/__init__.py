"""Learning during a life, in a world that changes."""
