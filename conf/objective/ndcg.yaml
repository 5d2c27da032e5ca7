_target_: fairfront.objectives.Pairwise
