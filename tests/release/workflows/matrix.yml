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
    name: context-rot (${{ matrix.name }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: apps-support
            config: apps/support/context-rot.yml
          - name: apps-search
            config: apps/search/context-rot.yml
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
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/context-rot
          key: ${{ matrix.name }}:${{ github.run_id }}:${{ github.run_attempt }}
          restore-keys: "${{ matrix.name }}:"
      - uses: context-rot/context-rot@v1
        id: context-rot
        with:
          config: ${{ matrix.config }}
          cache-dir: ${{ runner.temp }}/context-rot
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: ${{ runner.temp }}/context-rot
          key: ${{ matrix.name }}:${{ github.run_id }}:${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.context-rot.outputs.report-dir }}
        with:
          name: ${{ matrix.name }}-report
          path: ${{ steps.context-rot.outputs.report-dir }}
          include-hidden-files: true
          overwrite: true
