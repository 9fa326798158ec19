"""Where an estimator can be trusted: masks, and bounds on the interval beyond the survey."""
