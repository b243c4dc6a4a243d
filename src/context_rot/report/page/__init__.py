"""Pages that work offline: the shell and the line chart, and the report drawn with them."""
