"""The baseline file: what the base setup was, and what it replied."""
