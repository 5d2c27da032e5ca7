_target_: fairfront.objectives.RateGap
among: spam
surrogate: ${surrogate}
smoothing: ${smoothing}
