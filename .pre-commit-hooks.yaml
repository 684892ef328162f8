- id: chartrig
  name: chartrig
  description: Test every Helm chart of the repository, whichever files are staged.
  language: golang
  entry: chartrig test
  pass_filenames: false
  always_run: true
