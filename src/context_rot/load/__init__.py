"""`load`: a load test of many live sessions, each growing on the model's own replies."""

from context_rot.load.model import LoadReport, Workload
from context_rot.load.page import print_load, write_load
from context_rot.load.run import load, plan_load

__all__ = ["LoadReport", "Workload", "load", "plan_load", "print_load", "write_load"]
