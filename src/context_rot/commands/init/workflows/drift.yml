name: context-rot drift

# Each run pays for a whole initial run, and compares it with the committed baseline.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency: context-rot-drift

jobs:
  drift:
    name: drift
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
