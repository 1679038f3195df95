"""Networks as source code with no dependencies."""
