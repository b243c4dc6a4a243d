"""Sums up a suite's results as the figures of its report. Nothing here does I/O."""
