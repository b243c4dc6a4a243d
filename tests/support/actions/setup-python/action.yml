name: setup-python
description: Stands in for actions/setup-python. The machine's own Python is used.
inputs:
  python-version: {description: Ignored}
  update-environment: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      run: python3 --version
