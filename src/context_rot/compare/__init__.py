"""`compare`: measures several models or history policies on the same cases."""

from context_rot.compare.model import Comparison, Entry
from context_rot.compare.page import print_comparison, write_comparison
from context_rot.compare.run import compare, plan_compare

__all__ = ["Comparison", "Entry", "compare", "plan_compare", "print_comparison", "write_comparison"]
