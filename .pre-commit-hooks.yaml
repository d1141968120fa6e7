- id: labelguard
  name: labelguard
  description: Check dataset labels against the class map.
  entry: labelguard scan --staged
  language: python
  # pre-commit never passes deleted files, and a changed config affects every label.
  pass_filenames: false
  always_run: true
  # Without this, it would also scan for each commit message, checkout, push and rebase.
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
