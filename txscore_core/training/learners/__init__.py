"""A learner fits a member. A new one is a module here and an entry in `blend.LEARNERS`."""
