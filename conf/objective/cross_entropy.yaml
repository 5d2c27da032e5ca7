_target_: fairfront.objectives.Logistic
