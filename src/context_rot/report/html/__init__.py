"""Self-contained HTML pages: their layout, the line chart and the report."""
