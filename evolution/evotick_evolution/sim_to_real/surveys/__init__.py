"""Build a sampled visual world from real panoramas."""
