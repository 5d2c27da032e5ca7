# A node table in data.nodes, and an edge list in data.edges.
defaults: [table, _self_]
kind: graph
