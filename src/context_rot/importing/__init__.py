"""`import`: logs to editable fixtures, and probes drafted for them by a model."""
