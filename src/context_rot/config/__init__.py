"""Reading `context-rot.yml` and the files that it names into the core's values."""
