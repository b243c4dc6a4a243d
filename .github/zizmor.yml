rules:
  unpinned-uses:
    config:
      # GitHub's own actions and this one follow their major tags. Any other needs a commit hash.
      policies:
        actions/*: ref-pin
        context-rot/context-rot: ref-pin
        context-rot/context-rot/*: ref-pin
        "*": hash-pin
