"""Wiring: from keys to settings, and from settings to work. The command line and Python share all of it."""
