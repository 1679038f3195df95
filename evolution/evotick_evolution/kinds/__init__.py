"""Kinds of controller: each owns its genome, its operators and how it is built."""
