"""Live data for viewers: msgpack messages over a websocket."""
