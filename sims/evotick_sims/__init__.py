"""The simulated world, robots and chip. Nothing here opens a socket."""
