kinds: [tensorboard]
project: fairfront
