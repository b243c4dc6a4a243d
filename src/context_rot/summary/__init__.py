"""From each case's results to the gate's pairs and to a suite's part of the report. Pure."""
