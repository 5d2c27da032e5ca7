"""Named features of reviews and of what they are tied to, and the state from which live ones are read."""
