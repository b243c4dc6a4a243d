lengths: [2k, 8k]
suites:
  tutor:
    app:
      setup: npm ci
      command: node drive.mjs
