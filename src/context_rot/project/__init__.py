"""Loads a project from a `Tree`: its config, sessions and baseline, and its base."""
