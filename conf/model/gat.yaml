defaults: [_geometric, _self_]
architecture: GAT
