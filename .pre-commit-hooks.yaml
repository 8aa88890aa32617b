- id: reviewbot
  name: reviewbot
  description: Reviews the commits that are being pushed.
  entry: reviewbot hook run
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  require_serial: true
  minimum_pre_commit_version: "3.2.0"
