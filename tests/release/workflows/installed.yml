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
    name: context-rot
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install context-rot and the project
        run: |
          pip install uv
          uv pip install --system --torch-backend cpu --requirement requirements.txt \
            "context-rot-action[local] @ git+https://github.com/context-rot/context-rot@v1"
      - uses: actions/cache@v6
        with:
          path: ~/.cache/huggingface
          key: context-rot-model-${{ hashFiles('context-rot.yml') }}
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/context-rot
          key: context-rot:${{ github.run_id }}:${{ github.run_attempt }}
          restore-keys: "context-rot:"
      - run: context-rot action
        id: context-rot
        env:
          INPUT_GITHUB_TOKEN: ${{ github.token }}
          INPUT_CONFIG: context-rot.yml
          INPUT_CACHE_DIR: ${{ runner.temp }}/context-rot
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: ${{ runner.temp }}/context-rot
          key: context-rot:${{ github.run_id }}:${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.context-rot.outputs.report-dir }}
        with:
          name: context-rot-report
          path: ${{ steps.context-rot.outputs.report-dir }}
          include-hidden-files: true
          overwrite: true
