version: "2"

run:
  build-tags: [long]

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, nilerr, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    staticcheck:
      dot-import-whitelist:
        - github.com/lowrank-go/lowrank/internal/testkit
        - github.com/lowrank-go/lowrank/internal/testkit/matrices
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
      # math.Pow(x, 2) reads better than a long x twice, and !(a <= b) differs from a > b for NaN.
      checks: [all, -QF1005, -QF1001]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-strings
        - name: indent-error-flow
        - name: unused-parameter
    # Imports point one way: cmd, experiments, train, model, data. See docs/architecture.md.
    depguard:
      rules:
        plumbing:
          files: ["${config-path}/internal/plumbing/**", "!$test"]
          list-mode: lax
          allow: [github.com/lowrank-go/lowrank/internal/plumbing]
          deny: [{ pkg: github.com/lowrank-go/lowrank/, desc: plumbing is the lowest layer }]
        kernel:
          files: ["${config-path}/internal/kernel/**", "${config-path}/internal/linalg/*", "${config-path}/internal/weigh/*", "${config-path}/internal/fill/*", "${config-path}/internal/processes/**", "${config-path}/internal/safetensors/*", "!$test"]
          list-mode: lax
          allow: [github.com/lowrank-go/lowrank/internal/plumbing, github.com/lowrank-go/lowrank/internal/kernel, github.com/lowrank-go/lowrank/internal/processes,
            github.com/lowrank-go/lowrank/internal/linalg, github.com/lowrank-go/lowrank/internal/weigh, github.com/lowrank-go/lowrank/internal/onnx]
          deny: [{ pkg: github.com/lowrank-go/lowrank/, desc: the arithmetic is below data }]
        data:
          files: ["${config-path}/data/**", "!$test"]
          deny: [{ pkg: github.com/lowrank-go/lowrank/internal/batch, desc: batches are above data }]
        internal:
          files: ["${config-path}/data/**", "${config-path}/internal/**", "!$test"]
          deny:
            - { pkg: github.com/lowrank-go/lowrank/model, desc: model is above this package }
            - { pkg: github.com/lowrank-go/lowrank/train, desc: train is above this package }
            - { pkg: github.com/lowrank-go/lowrank/experiments, desc: experiments is above this package }
        model:
          files: ["${config-path}/model/**", "${config-path}/experiments/evaluate/*", "!$test"]
          deny:
            - { pkg: github.com/lowrank-go/lowrank/train, desc: models and their evaluation know nothing of training }
            - { pkg: github.com/lowrank-go/lowrank/experiments, desc: experiments is above this package }
        train:
          files: ["${config-path}/train/**", "!$test"]
          deny:
            - { pkg: github.com/lowrank-go/lowrank/experiments, desc: training never sees its evaluation }
        command:
          files: ["${config-path}/cmd/lowrank/*", "!$test"]
          deny:
            - { pkg: github.com/lowrank-go/lowrank/internal/kernel$, desc: cmd does no arithmetic }
            - { pkg: github.com/lowrank-go/lowrank/internal/linalg, desc: cmd does no arithmetic }
            - { pkg: github.com/lowrank-go/lowrank/internal/batch, desc: cmd calls the library }
            - { pkg: github.com/lowrank-go/lowrank/internal/flow, desc: cmd calls the library }
        plot:
          files: ["!${config-path}/experiments/report/*"]
          deny:
            - { pkg: gonum.org/v1/plot, desc: charts are drawn in experiments/report }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
