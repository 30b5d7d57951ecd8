"""A learner fits a member. A new one is a module here and a line in `Blender.learners`."""
