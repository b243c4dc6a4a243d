"""Runs a team's own application against a gateway that stands in for its model vendor."""
