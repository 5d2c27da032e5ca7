# What `fairfront train` does.
_target_: fairfront.front.methods.Single
name: train
