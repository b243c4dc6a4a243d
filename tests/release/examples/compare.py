from pathlib import Path

from context_rot.compare import compare, write_comparison
from context_rot.runs.options import Options

comparison = compare(Options(Path("context-rot.yml")), variants=["keep_last", "retrieve"])
print(comparison.advice.winner, comparison.advice.snippet)
write_comparison(comparison, Path("out"))
