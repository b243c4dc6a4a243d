from pathlib import Path

from context_rot.load import Workload, load
from context_rot.runs.options import Options

report = load(Options(Path("context-rot.yml")), Workload(sessions=300, min_recall=0.95))
print(report.verdict, len(report.overflows), report.recall.rate)
