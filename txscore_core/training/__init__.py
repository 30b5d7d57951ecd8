"""Features and labels to a model: splits, learners, calibration and the filter's trial."""
