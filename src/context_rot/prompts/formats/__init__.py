"""One module for each way of writing a prompt."""
