# GitLab CI jobs for context-rot. docs/ci.md shows how to include them.
spec:
  inputs:
    name:
      description: Names the jobs and their cache. Give each config its own.
      default: context-rot
    config:
      description: The config file, from the repository's root.
      default: context-rot.yml
    stage:
      description: One of the pipeline's stages.
      default: test
    image:
      description: For an `app` suite or hooks, a Debian-based image with the application's toolchain.
      default: ghcr.io/context-rot/context-rot:v1
---
# Branch pipelines, which are all that a project has until it asks for others.
"$[[ inputs.name ]]":
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  # The project's default scripts and services are for its own image.
  inherit:
    default: [tags]
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_PIPELINE_SOURCE == "schedule"
      when: never
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  interruptible: true
  # Where a push starts both kinds of pipeline, the second job waits and reuses the replies.
  resource_group: $[[ inputs.name ]]-$CI_COMMIT_REF_SLUG
  variables:
    INPUT_CONFIG: $[[ inputs.config ]]
    INPUT_CACHE_DIR: .context-rot/cache
    INPUT_REPORT_DIR: .context-rot/report
  script:
    - |
      if ! command -v context-rot >/dev/null; then
        own=$(mktemp -d)
        if ! { command -v git && python3 -c 'import ensurepip'; } >/dev/null 2>&1; then
          apt-get update -qq && apt-get install -qq --yes git python3-venv
        fi
        git clone --quiet --depth 1 --branch v1 "${CONTEXT_ROT_SOURCE:-https://github.com/context-rot/context-rot}" "$own/source"
        "$own/source/host/install" "$own/venv"
        export CONTEXT_ROT_PYTHON="${CONTEXT_ROT_PYTHON:-python3}"
        context_rot="$own/venv/bin/python -I -u -m context_rot"
      fi
    - ${context_rot:-context-rot} action
  cache:
    - key: $[[ inputs.name ]]-branch-$CI_COMMIT_REF_SLUG
      paths: [.context-rot/cache]
      when: always
    # Without `unprotect`, a merge request could not read a protected branch's cache.
    - key: $[[ inputs.name ]]-default
      paths: [.context-rot/cache]
      unprotect: true
      policy: pull
  artifacts:
    when: always
    paths: [.context-rot/report]
    reports:
      junit: .context-rot/report/junit.xml

# Merge request pipelines, where the project has them. GitLab starts no pipeline for `.post` jobs
# alone. In any other stage this job would start one, and that alone would then gate the merge,
# without the project's own tests. With `needs: []` it still begins at once.
"$[[ inputs.name ]]:merge-request":
  extends: $[[ inputs.name ]]
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

# After a merge: fills the cache that merge requests read, and offers the baseline as an artifact.
"$[[ inputs.name ]]:baseline":
  extends: $[[ inputs.name ]]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(push|web)$/
  interruptible: false
  allow_failure: true
  variables:
    INPUT_MODE: update
  cache:
    - key: $[[ inputs.name ]]-default
      paths: [.context-rot/cache]
      unprotect: true
      when: always
  artifacts:
    paths: [.context-rot/report, "**/.context-rot/baseline.json"]
