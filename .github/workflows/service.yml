# The reusable workflow. docs/ci.md shows how to call it.
name: context-rot service

on:
  workflow_call:
    inputs:
      config:
        description: The config file, from the repository's root.
        type: string
        default: context-rot.yml
      name:
        description: Names the cache and the artifacts. Give each config its own.
        type: string
        default: context-rot
      shards:
        description: How many jobs share the first look, from 1 to 256.
        type: number
        default: 1
      fail-on:
        description: Any of `inconclusive`, `skipped` and `drift`, separated by commas.
        type: string
        default: ""
      comment:
        description: Whether to keep a comment on the pull request.
        type: boolean
        default: true
      advisory:
        description: Whether to report as usual but never fail.
        type: boolean
        default: false
      host:
        description: Whether to run on the runner itself, as `app` suites and hooks need, and not in the container.
        type: boolean
        default: false
      refresh:
        description: Whether to ask the model again, to look for drift. Runs as one job.
        type: boolean
        default: false
      runs-on:
        description: A Linux runner, with Docker unless `host` is set.
        type: string
        default: ubuntu-latest
    secrets:
      ANTHROPIC_API_KEY:
        required: false
      AWS_BEARER_TOKEN_BEDROCK:
        required: false
      AZURE_OPENAI_API_KEY:
        required: false
      GEMINI_API_KEY:
        required: false
      OPENAI_API_KEY:
        required: false
      OPENROUTER_API_KEY:
        required: false
      MODEL_API_KEY:
        description: Any other key, for a config whose `api_key_env` is MODEL_API_KEY.
        required: false
    outputs:
      verdict:
        description: One of `pass`, `accepted`, `inconclusive`, `skipped`, `regressed` and `error`.
        value: ${{ jobs.check.outputs.verdict }}
      effective-context:
        description: In tokens, the lowest among the suites.
        value: ${{ jobs.check.outputs.effective-context }}
      recall:
        description: From 0 to 1, the lowest among the suites.
        value: ${{ jobs.check.outputs.recall }}
      adherence:
        description: From 0 to 1, the lowest among the suites.
        value: ${{ jobs.check.outputs.adherence }}
      cost-usd:
        description: What all the jobs spent together.
        value: ${{ jobs.check.outputs.cost-usd }}

permissions: {}

jobs:
  shards:
    name: shards
    if: inputs.shards > 1 && !inputs.refresh
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 5
    outputs:
      list: ${{ steps.list.outputs.list }}
    steps:
      - name: Number the shards
        id: list
        env:
          SHARDS: ${{ inputs.shards }}
        run: echo "list=[$(seq -s , "$SHARDS")]" >> "$GITHUB_OUTPUT"

  replay:
    name: replay
    needs: shards
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 120
    # `check` makes up for a shard that fails.
    continue-on-error: true
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        # `act` reads the matrix even of a job that it skips.
        shard: ${{ fromJSON(needs.shards.result == 'success' && needs.shards.outputs.list || '[1]') }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      # `./` is the caller's repository, so the action is fetched at this workflow's own commit.
      # `$/` cannot name an action at the root, and GitHub Enterprise Server has neither it nor
      # these two values, so there the release is used.
      - uses: actions/checkout@v7
        with:
          repository: ${{ job.workflow_repository || 'context-rot/context-rot' }}
          ref: ${{ job.workflow_sha || 'v1' }}
          path: .context-rot-action
          persist-credentials: false
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/context-rot
          key: ${{ inputs.name }}:${{ github.run_id }}:${{ github.run_attempt }}
          restore-keys: "${{ inputs.name }}:"
      - uses: ./.context-rot-action # zizmor: ignore[self-repository]
        if: ${{ !inputs.host }}
        with:
          mode: replay
          config: ${{ inputs.config }}
          shard: ${{ matrix.shard }}/${{ inputs.shards }}
          cache-dir: ${{ runner.temp }}/context-rot
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          AWS_BEARER_TOKEN_BEDROCK: ${{ secrets.AWS_BEARER_TOKEN_BEDROCK }}
          AZURE_OPENAI_API_KEY: ${{ secrets.AZURE_OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: ./.context-rot-action/host # zizmor: ignore[self-repository]
        if: inputs.host
        with:
          mode: replay
          config: ${{ inputs.config }}
          shard: ${{ matrix.shard }}/${{ inputs.shards }}
          cache-dir: ${{ runner.temp }}/context-rot
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          AWS_BEARER_TOKEN_BEDROCK: ${{ secrets.AWS_BEARER_TOKEN_BEDROCK }}
          AZURE_OPENAI_API_KEY: ${{ secrets.AZURE_OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: ${{ inputs.name }}-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/context-rot
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
          retention-days: 1

  check:
    name: check
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 120
    permissions:
      contents: read
      pull-requests: write # for the comment
    outputs:
      verdict: ${{ steps.check.outputs.verdict || steps.host.outputs.verdict }}
      effective-context: ${{ steps.check.outputs.effective-context || steps.host.outputs.effective-context }}
      recall: ${{ steps.check.outputs.recall || steps.host.outputs.recall }}
      adherence: ${{ steps.check.outputs.adherence || steps.host.outputs.adherence }}
      cost-usd: ${{ steps.check.outputs.cost-usd || steps.host.outputs.cost-usd }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: ${{ job.workflow_repository || 'context-rot/context-rot' }}
          ref: ${{ job.workflow_sha || 'v1' }}
          path: .context-rot-action
          persist-credentials: false
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/context-rot
          key: ${{ inputs.name }}:${{ github.run_id }}:${{ github.run_attempt }}
          restore-keys: "${{ inputs.name }}:"
      # Each into its own folder: shards share files, and artifacts are unpacked at the same time.
      - uses: actions/download-artifact@v8
        if: needs.replay.result != 'skipped'
        continue-on-error: true
        with:
          pattern: ${{ inputs.name }}-shard-*
          path: ${{ runner.temp }}/context-rot-shards
      - name: Join the caches
        env:
          NAME: ${{ inputs.name }}
        run: |
          shards="$RUNNER_TEMP/context-rot-shards"
          [ -d "$shards" ] || exit 0
          folders=("$shards/$NAME"-shard-*)
          # A lone artifact is unpacked without a folder of its own.
          [ -d "${folders[0]}" ] || folders=("$shards")
          for folder in "${folders[@]}"; do
            cp -R "$folder/." "$RUNNER_TEMP/context-rot"
          done
      - uses: ./.context-rot-action # zizmor: ignore[self-repository]
        if: ${{ !inputs.host }}
        id: check
        with:
          config: ${{ inputs.config }}
          fail-on: ${{ inputs.fail-on }}
          comment: ${{ inputs.comment }}
          advisory: ${{ inputs.advisory }}
          refresh: ${{ inputs.refresh }}
          cache-dir: ${{ runner.temp }}/context-rot
          report-dir: .context-rot-report
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          AWS_BEARER_TOKEN_BEDROCK: ${{ secrets.AWS_BEARER_TOKEN_BEDROCK }}
          AZURE_OPENAI_API_KEY: ${{ secrets.AZURE_OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: ./.context-rot-action/host # zizmor: ignore[self-repository]
        if: inputs.host
        id: host
        with:
          config: ${{ inputs.config }}
          fail-on: ${{ inputs.fail-on }}
          comment: ${{ inputs.comment }}
          advisory: ${{ inputs.advisory }}
          refresh: ${{ inputs.refresh }}
          cache-dir: ${{ runner.temp }}/context-rot
          report-dir: .context-rot-report
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          AWS_BEARER_TOKEN_BEDROCK: ${{ secrets.AWS_BEARER_TOKEN_BEDROCK }}
          AZURE_OPENAI_API_KEY: ${{ secrets.AZURE_OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: ${{ runner.temp }}/context-rot
          key: ${{ inputs.name }}:${{ github.run_id }}:${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && (steps.check.outputs.report-dir || steps.host.outputs.report-dir) }}
        with:
          name: ${{ inputs.name }}-report
          path: .context-rot-report
          include-hidden-files: true
          overwrite: true
