name: context-rot on the host
description: Runs context-rot in the job's own toolchain, keeps its cache and uploads its report.

inputs:
  config:
    description: The config file, from the workspace.
    default: context-rot.yml
  mode:
    description: >-
      `check` compares and comments, `baseline` records a baseline, `update` records and proposes
      one after a merge, `replay` fills the reply cache, and `comment` posts an earlier job's report.
    default: check
  shard:
    description: With `replay`, which share to run, such as `2/4`.
    default: ""
  github-token:
    description: Reads the pull request and its base commit, and writes the comment.
    default: ${{ github.token }}
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  fail-on:
    description: Any of `inconclusive`, `skipped` and `drift`, separated by commas, to fail the step too.
    default: ""
  advisory:
    description: Whether to report as usual but never fail the step.
    default: "false"
  refresh:
    description: Whether to ask the model again instead of reusing stored replies, to look for drift.
    default: "false"
  commit:
    description: In a run started by hand, the full hash of a pull request's last commit, to measure as data only.
    default: ""
  accept:
    description: With `baseline` or `update`, record a loss. With `commit`, accept its loss or its skip.
    default: "false"
  cache-dir:
    description: The reply cache. If empty, the action keeps one in the Actions cache.
    default: ""
  report-dir:
    description: Where the report is written, or with `comment` read. If empty, the action uploads it as an artifact.
    default: ""

outputs:
  verdict:
    description: One of `pass`, `accepted`, `inconclusive`, `skipped`, `regressed` and `error`.
    value: ${{ steps.run.outputs.verdict }}
  effective-context:
    description: In tokens, the lowest among the suites.
    value: ${{ steps.run.outputs.effective-context }}
  recall:
    description: From 0 to 1, the lowest among the suites.
    value: ${{ steps.run.outputs.recall }}
  adherence:
    description: From 0 to 1, the lowest among the suites.
    value: ${{ steps.run.outputs.adherence }}
  cost-usd:
    description: What this run spent. Empty when the model's price is unknown.
    value: ${{ steps.run.outputs.cost-usd }}
  report-dir:
    description: The folder that holds `report.json`, `report.md`, `report.html` and `junit.xml`.
    value: ${{ steps.run.outputs.report-dir }}
  baseline-file:
    description: With `baseline` or `update`, the file that was recorded.
    value: ${{ steps.run.outputs.baseline-file }}

# No step writes to GITHUB_PATH or GITHUB_ENV, so the job's toolchain stays as it was.
runs:
  using: composite
  steps:
    - name: Find a Python for context-rot
      id: found
      shell: bash
      run: echo "python=$("$GITHUB_ACTION_PATH/install" --find-python)" >> "$GITHUB_OUTPUT"

    - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      id: fetched
      if: steps.found.outputs.python == ''
      continue-on-error: true # the next step says what is missing
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install context-rot
      id: install
      shell: bash
      continue-on-error: ${{ inputs.advisory == 'true' }}
      env:
        FOUND: ${{ steps.found.outputs.python || steps.fetched.outputs.python-path }}
        INPUT_CONFIG: ${{ inputs.config }}
      run: |
        "$GITHUB_ACTION_PATH/install" "$RUNNER_TEMP/context-rot-venv" "$FOUND"
        "$RUNNER_TEMP/context-rot-venv/bin/python" -I -m context_rot.ci.host >> "$GITHUB_OUTPUT"

    - name: Install torch for the local model
      if: steps.install.outputs.local-model == 'true' && inputs.mode != 'comment'
      shell: bash
      continue-on-error: ${{ inputs.advisory == 'true' }}
      # Through uv, which knows the CPU build. The default one brings gigabytes of CUDA.
      run: |
        cd "$RUNNER_TEMP/context-rot-venv"
        bin/python -I -m pip install --quiet uv
        bin/uv pip install --quiet --python bin/python --torch-backend cpu "${GITHUB_ACTION_PATH%/host}[local]"

    - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      id: restore
      if: steps.install.outputs.name && inputs.cache-dir == '' && inputs.mode != 'comment'
      with:
        path: ${{ runner.temp }}/context-rot-cache/${{ steps.install.outputs.name }}
        key: ${{ steps.install.outputs.name }}:${{ github.run_id }}:${{ github.run_attempt }}
        restore-keys: "${{ steps.install.outputs.name }}:"

    - name: Run context-rot
      id: run
      if: steps.install.outputs.name
      shell: bash
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_REFRESH: ${{ inputs.refresh }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_CACHE_DIR: ${{ inputs.cache-dir || format('{0}/context-rot-cache/{1}', runner.temp, steps.install.outputs.name) }}
        INPUT_REPORT_DIR: ${{ inputs.report-dir }}
      # Hooks run in the job's Python, which has the team's packages. `exec` lets a cancellation through.
      run: |
        if python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
          export CONTEXT_ROT_PYTHON="${CONTEXT_ROT_PYTHON:-$(command -v python3)}"
        fi
        touch "$RUNNER_TEMP/context-rot-started"
        exec "$RUNNER_TEMP/context-rot-venv/bin/python" -I -u -m context_rot action

    # Also after a block or a cancellation: the replies are paid for. With none that are new, a
    # pull request's own copy would only hide the default branch's later ones.
    - name: See whether there are new replies
      id: replies
      if: always() && steps.restore.outcome == 'success' && inputs.commit == ''
      shell: bash
      env:
        NAME: ${{ steps.install.outputs.name }}
      run: |
        cd "$RUNNER_TEMP"
        if [ -n "$(find "context-rot-cache/$NAME" -type f -newer context-rot-started 2>/dev/null)" ]; then
          echo "any=true" >> "$GITHUB_OUTPUT"
        fi

    - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      if: always() && steps.replies.outputs.any == 'true'
      with:
        path: ${{ runner.temp }}/context-rot-cache/${{ steps.install.outputs.name }}
        key: ${{ steps.install.outputs.name }}:${{ github.run_id }}:${{ github.run_attempt }}

    - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      if: ${{ !cancelled() && steps.run.outputs.report-dir && inputs.report-dir == '' }}
      continue-on-error: true # a full artifact quota is no verdict
      with:
        name: ${{ steps.install.outputs.name }}-report
        path: ${{ steps.run.outputs.report-dir }}
        include-hidden-files: true
        overwrite: true
