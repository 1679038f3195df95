"""The one-letter text protocol of K-Team's robots and the e-puck."""
