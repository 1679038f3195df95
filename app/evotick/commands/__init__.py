"""One file for each function of the public API."""
