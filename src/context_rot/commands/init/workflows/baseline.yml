name: context-rot baseline

# After a change to what is tested, this fills the cache and offers a new baseline on a branch.
on:
  push:
    branches: [DEFAULT_BRANCH]
  workflow_dispatch:
    inputs:
      refresh:
        description: Ask the model again, as after drift
        type: boolean
      accept:
        description: Record it even if it does worse than the last accepted one
        type: boolean

permissions: {}

concurrency: context-rot-baseline

jobs:
  baseline:
    name: baseline
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # for the branch
      pull-requests: write # for its pull request
    steps:
