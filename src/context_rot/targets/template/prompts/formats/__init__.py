"""One module for each prompt format or template syntax."""
