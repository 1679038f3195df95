"""Write the Arduino sketch of a home-made rover."""
