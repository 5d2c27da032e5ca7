_target_: fairfront.objectives.RateGap
among: all
surrogate: ${surrogate}
smoothing: ${smoothing}
