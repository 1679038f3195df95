"""What every driver needs: URLs, a link that reconnects, and a server with faults for its emulator."""
