_target_: fairfront.objectives.NdcgGap
surrogate: ${surrogate}
smoothing: ${smoothing}
