"""Reading and writing the user's files: where they are, their encoding, YAML and schemas."""
