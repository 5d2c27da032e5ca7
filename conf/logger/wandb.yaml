# This sends figures and the config to wandb, unless WANDB_MODE=offline.
kinds: [wandb]
project: fairfront
