# What `fairfront train` does.
_target_: fairfront.methods.Single
name: train
