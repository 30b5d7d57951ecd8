"""What is saved and scored. It imports no learner."""
