name: download
description: Stands in for actions/download-artifact.
inputs:
  name: {description: The artifact's name}
  path: {description: Where to}
  run-id: {description: The run that uploaded it}
  github-token: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FROM: ${{ inputs.run-id }}/${{ inputs.name }}
        TO: ${{ inputs.path }}
      run: |
        if [ -d "$STORE/venv" ]; then ln -sfn "$STORE/venv" "$RUNNER_TEMP/context-rot-venv"; fi
        cp -R "$STORE/artifacts/$FROM" "$TO"
