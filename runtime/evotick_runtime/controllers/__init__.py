"""Controllers that advance a whole batch of robots at once."""
