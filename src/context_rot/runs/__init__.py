"""The runner: takes cases through a target, a model and the graders. The commands share it."""
