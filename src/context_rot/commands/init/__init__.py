"""The `init` command, which sets a repository up."""
