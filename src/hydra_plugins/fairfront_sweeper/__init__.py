"""Hydra's sweeper for Algorithm 2. Every Hydra program in the environment imports this, so it imports only Hydra."""
