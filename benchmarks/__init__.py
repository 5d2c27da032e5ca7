"""fairfront beside its peers, on the same splits. See docs/results.md."""
