"""The statistics that turn graded cases into findings. Nothing here does I/O."""
