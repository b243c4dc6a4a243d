name: upload
description: Stands in for actions/upload-artifact.
inputs:
  name: {description: The artifact's name}
  path: {description: The folder}
  include-hidden-files: {description: Ignored}
  overwrite: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        NAME: ${{ inputs.name }}
      run: mkdir -p "$STORE/artifacts/$GITHUB_RUN_ID" && cp -R "$FOLDER" "$_/$NAME"
