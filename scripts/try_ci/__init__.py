"""Runs the workflows under `act` and the GitLab template under `gitlab-ci-local`."""
