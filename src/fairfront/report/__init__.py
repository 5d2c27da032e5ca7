"""Results as offline pages, and as figures for a paper. Nothing here imports torch."""
