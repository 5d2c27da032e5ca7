"""Tables, features, the graph, groups and splits. Nothing here imports torch."""
