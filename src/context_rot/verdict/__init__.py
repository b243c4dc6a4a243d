"""From graded pairs to findings. Pure: the gate says what it wants measured and is told."""
