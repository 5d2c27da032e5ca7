"""Scoring each review as it arrives, over HTTP, from a durable log."""
