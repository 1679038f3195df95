"""Visual homing and the maze."""
