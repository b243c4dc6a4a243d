name: restore
description: Stands in for actions/cache/restore.
inputs:
  path: {description: The folder}
  key: {description: Ignored}
  restore-keys: {description: One prefix}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        PREFIX: ${{ inputs.restore-keys }}
      run: |
        [ -d "$STORE/venv" ] || cp -a "$RUNNER_TEMP/context-rot-venv" "$STORE/venv"
        shopt -s nullglob
        found=("$STORE/cache/refs/heads/main/$PREFIX"* "$STORE/cache/$GITHUB_REF/$PREFIX"*)
        if [ ${#found[@]} != 0 ]; then mkdir -p "$FOLDER" && cp -R "${found[-1]}/." "$FOLDER"; fi
