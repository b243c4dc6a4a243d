"""Find out in the pull request when a change makes an assistant forget."""
