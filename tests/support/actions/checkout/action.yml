name: checkout
description: Stands in for actions/checkout.
inputs:
  fetch-depth: {description: How many commits, default: "1"}
  persist-credentials: {description: Ignored}
  repository: {description: "If set, the copy of context-rot under test"}
  ref: {description: Ignored}
  path: {description: Where to, default: .}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        DEPTH: ${{ inputs.fetch-depth }}
        OTHER: ${{ inputs.repository }}
        TO: ${{ inputs.path }}
      run: |
        if [ -n "$OTHER" ]; then exec git clone --quiet "$CONTEXT_ROT_SOURCE" "$TO"; fi
        if [ -d "$STORE/venv" ]; then ln -sfn "$STORE/venv" "$RUNNER_TEMP/context-rot-venv"; fi
        git init --quiet .
        git fetch --quiet --depth "$DEPTH" "file://$ORIGIN" "$GITHUB_SHA"
        git checkout --quiet --detach FETCH_HEAD
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
