"""What is under test: the code that turns a conversation into requests to a model."""
