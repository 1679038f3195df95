"""The same arena and robot in MuJoCo, as a judge that shares none of our physics."""
