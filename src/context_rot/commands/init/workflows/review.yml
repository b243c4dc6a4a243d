name: context-rot review

# Measures a fork's commit with the model's key. The commit is read as data and never run, so add
# no step that checks it out.
on:
  workflow_dispatch:
    inputs:
      commit:
        description: The full hash of the pull request's last commit, which you have reviewed
        type: string
        required: true
      accept:
        description: Do not measure it, but accept the loss that was shown, or else its skip
        type: boolean

permissions: {}

concurrency: context-rot-review-${{ inputs.commit }}

jobs:
  review:
    name: review
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      actions: write # to run the pull request's own check again
      contents: read
      pull-requests: write # for the comment
      statuses: write # for the commit's status
    steps:
