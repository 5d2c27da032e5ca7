_target_: fairfront.objectives.RateGap
among: genuine
surrogate: ${surrogate}
smoothing: ${smoothing}
