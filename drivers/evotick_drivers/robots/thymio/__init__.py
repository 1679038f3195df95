"""The Thymio II, in the Aseba protocol."""
