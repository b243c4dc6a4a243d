"""The request check: finds faults in what an application sends, with no model."""
