"""A prompt template as a target: the prompt, tools and history policy that a config names."""
