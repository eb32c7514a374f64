- id: kbhooks-lint
  name: kbhooks lint
  description: Refuse a commit whose staged records have errors.
  entry: kbhooks lint --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
