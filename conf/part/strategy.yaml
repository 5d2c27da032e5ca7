learning_rate: 0.003
optimizer: adam  # or sgd
anneal: true
weight_decay: 0.0
tolerance: 0.0   # 0 never stops early
