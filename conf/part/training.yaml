# @package _global_
# Keys of `search`, `train` and `sweep`. A method or a model may set its own.
budget: null       # the share of traffic that gets flagged; null is the spam rate
threshold: null    # or flag above this probability, whatever share that is
surrogate: budget  # or paper
smoothing: 0.0     # rounds each gap's kink at zero, over about this width
warm_start: null   # steps on log loss before the strategy starts; null grows with the data
steps: 200
batch_size: 4096   # null is the full batch
generations: 10
refresh:           # in the live view the warm start goes on with the latest labels, at these shares of its own
  steps: 1.0
  learning_rate: 0.5
trainer:             # also any option of Lightning's Trainer, such as callbacks and profiler
  accelerator: auto  # cpu, gpu, or a GPU if there is one that works
  devices: 1         # more train together with DDP
  capture: false     # on a GPU, replay the gradients as a CUDA graph
  log_every: 10
