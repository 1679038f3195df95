"""A transistor array on a socket."""
