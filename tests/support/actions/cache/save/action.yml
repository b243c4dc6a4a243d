name: save
description: Stands in for actions/cache/save.
inputs:
  path: {description: The folder}
  key: {description: The entry's name}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        mkdir -p "$STORE/cache/$GITHUB_REF"
        if [ -d "$FOLDER" ]; then cp -R "$FOLDER" "$STORE/cache/$GITHUB_REF/$KEY"; fi
