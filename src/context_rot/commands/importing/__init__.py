"""The `import` command: writes logs as editable fixtures, and drafts probes for them."""
