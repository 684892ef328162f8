- id: chartrig
  name: chartrig
  description: Test the Helm charts of the repository.
  language: golang
  entry: chartrig test
  pass_filenames: false
  always_run: true
