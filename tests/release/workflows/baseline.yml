name: context-rot baseline

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency: context-rot-baseline

jobs:
  baseline:
    name: baseline
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # for the branch
      pull-requests: write # for its pull request
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/context-rot
          key: context-rot:${{ github.run_id }}:${{ github.run_attempt }}
          restore-keys: "context-rot:"
      - uses: context-rot/context-rot@v1
        id: context-rot
        with:
          config: context-rot.yml
          mode: baseline
          cache-dir: ${{ runner.temp }}/context-rot
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: ${{ runner.temp }}/context-rot
          key: context-rot:${{ github.run_id }}:${{ github.run_attempt }}
      - name: Open a pull request with the new baseline
        env:
          FILE: ${{ steps.context-rot.outputs.baseline-file }}
          BRANCH: context-rot/baseline
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --force -- "$FILE"
          if git diff --cached --quiet; then exit 0; fi
          export GH_HOST="${GITHUB_SERVER_URL#https://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Update $FILE"
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$BRANCH"
          open=$(gh pr list --head "$BRANCH" --json isCrossRepository \
            --jq 'any(.[]; .isCrossRepository | not)')
          if [ "$open" != true ]; then
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "Update $FILE" \
              --body "Measured at $GITHUB_SHA. Once this is merged, checks reuse these replies."
          fi
