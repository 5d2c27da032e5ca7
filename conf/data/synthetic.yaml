defaults: [table]
