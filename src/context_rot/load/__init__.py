"""Many live sessions at once, each growing on the model's own replies."""

from context_rot.load.model import LoadReport, Workload
from context_rot.load.run import load, plan_load
from context_rot.load.sheet import print_load, write_load

__all__ = ["LoadReport", "Workload", "load", "plan_load", "print_load", "write_load"]
