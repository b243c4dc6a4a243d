"""Prompts held in Python, TypeScript or JavaScript source, which is parsed and never run.

Both languages are read into Python's syntax tree. The evaluator works out the parts that need no
outside state, and whatever else a text depends on becomes a variable that `vars` must supply.
"""

JAVASCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
CODE_SUFFIXES = (".py", *JAVASCRIPT_SUFFIXES)
