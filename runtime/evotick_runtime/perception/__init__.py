"""From a panoramic camera's frame, real or simulated, to five numbers."""
