version: "2"
run:
  build-tags: [chaos, compat, emulated, tables]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    paths: [gen-go]
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  exclusions:
    paths: [gen-go]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
