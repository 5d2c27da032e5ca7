# This sends figures and hyperparameters to wandb, unless WANDB_MODE=offline.
kinds: [wandb]
project: fairfront
