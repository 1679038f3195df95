"""From genomes to scores, on this machine's cores or on remote chips."""
