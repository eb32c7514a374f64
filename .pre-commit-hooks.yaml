- id: kbhooks-lint
  name: kbhooks lint
  description: Refuse a commit whose staged records have errors. With --all-files, check every record.
  entry: kbhooks lint --staged
  language: python
  args: ["--"]
  require_serial: true
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
