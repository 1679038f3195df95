"""Work on a chip's configuration as a circuit: edit it for a search, or reduce it for a reader."""
