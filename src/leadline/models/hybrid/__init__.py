"""The default estimators: kriging whose covariance a network predicts."""
