"""What can be learnt from a champion, or made of it."""
