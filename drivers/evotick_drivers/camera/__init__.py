"""A camera that streams motion JPEG over HTTP."""
