"""How a transistor array's circuits are laid out, mutated and sized."""
