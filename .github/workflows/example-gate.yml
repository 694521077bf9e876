# The action, on the example model. It also shows how a project uses it.
name: Example gate

on:
  pull_request:
    paths: [action.yml, action/**, examples/models/**]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - id: gate
        uses: ./
        with:
          model: examples/models/convnet.onnx
          arguments: --margin 5% --require 'peak_memory<=1.1x'
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.gate.outputs.result }}
        with:
          name: comparison
          path: ${{ steps.gate.outputs.result }}
