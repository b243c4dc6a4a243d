name: context-rot
description: Blocks prompt changes that make an assistant forget, drop rules or cost more in long sessions.
branding:
  icon: trending-down
  color: orange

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
    description: The reply cache. By default `.context-rot/cache` beside the config.
    default: ""
  report-dir:
    description: Where the report is written, or with `comment` read. By default `.context-rot/report` beside the config.
    default: ""

outputs:
  verdict:
    description: One of `pass`, `accepted`, `inconclusive`, `skipped`, `regressed` and `error`.
  effective-context:
    description: In tokens, the lowest among the suites.
  recall:
    description: From 0 to 1, the lowest among the suites.
  adherence:
    description: From 0 to 1, the lowest among the suites.
  cost-usd:
    description: What this run spent. Empty when the model's price is unknown.
  report-dir:
    description: The folder that holds `report.json`, `report.md`, `report.html` and `junit.xml`.
  baseline-file:
    description: With `baseline` or `update`, the file that was recorded.

runs:
  using: docker
  # A release replaces this with the published image, so that users pull it and build nothing.
  image: Dockerfile
