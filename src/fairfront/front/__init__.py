"""What users take away from a search: measured models, the stored run, and the choice among them. No torch."""
