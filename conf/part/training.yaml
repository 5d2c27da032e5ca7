# @package _global_
# Keys of `search`, `train` and `sweep`. A method or a model may set its own.
budget: null       # the share that gets flagged; null is the training spam rate
surrogate: budget  # or paper
smoothing: 0.0     # rounds each gap's kink at zero, over about this width
warm_start: null   # steps on log loss before the strategy starts; null grows with the data
steps: 200
batch_size: 4096   # null is the full batch
generations: 10
resume: false
trainer:
  accelerator: auto  # cpu, gpu, or a GPU if there is one
  capture: true      # on a GPU, replay the gradients as a CUDA graph
  log_every: 10
hydra:
  output_subdir: null
  job:
    chdir: false
