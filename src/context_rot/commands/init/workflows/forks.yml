name: context-rot forks

# A fork's run cannot comment, so this one does. It checks out nothing, has no model key, and
# reads the artifact only as data.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [context-rot]
    types: [completed]

permissions: {}

concurrency: context-rot-forks-${{ github.event.workflow_run.id }}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.head_repository.full_name != github.repository
      && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    name: comment
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # for the artifact
      pull-requests: write # for the comment
    steps:
