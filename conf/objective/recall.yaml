_target_: fairfront.objectives.Recall
