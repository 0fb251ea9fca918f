version: "2"
linters:
  default: standard
  enable: [copyloopvar, gocognit, intrange, misspell, unconvert, unparam]
  settings:
    staticcheck:
      # avo is written to be dot-imported, so that a generator reads like assembly.
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/gaggle/gaggle/ml/internal/kernel/gen/neon
formatters:
  enable: [gofmt, goimports]
