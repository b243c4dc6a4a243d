name: context-rot

# No path filter: a required check must always report, and an unchanged setup calls no model.
on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  merge_group:

permissions: {}

# A push cancels the run before it. A label waits for that run, and reuses its replies.
concurrency:
  group: context-rot-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

jobs:
  check:
    name: context-rot # the check to require, however many configs there are
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
