# A GitLab CI job for context-rot. docs/gitlab.md shows how to include it.
context-rot:
  image:
    name: ghcr.io/context-rot/context-rot:v1
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    INPUT_CONFIG: context-rot.yml
    INPUT_CACHE_DIR: .context-rot/cache
    INPUT_REPORT_DIR: .context-rot/report
  script:
    - context-rot action
  cache:
    key: $CI_JOB_NAME_SLUG-$CI_MERGE_REQUEST_IID
    paths: [.context-rot/cache]
    when: always
  artifacts:
    when: always
    paths: [.context-rot/report]
    reports:
      junit: .context-rot/report/junit.xml
