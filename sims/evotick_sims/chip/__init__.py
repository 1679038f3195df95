"""A transistor-level model of the Heidelberg field programmable transistor array."""
