"""Several models or history policies side by side, on the same cases."""

from context_rot.compare.model import Comparison, Entry
from context_rot.compare.run import compare, plan_compare
from context_rot.compare.sheet import print_comparison, write_comparison

__all__ = ["Comparison", "Entry", "compare", "plan_compare", "print_comparison", "write_comparison"]
