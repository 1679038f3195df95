"""The e-puck2 over Wi-Fi, in its makers' binary protocol."""
