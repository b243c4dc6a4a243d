"""context-rot's CPU time, memory, wall time, size and bill, beside its peers and its targets."""
