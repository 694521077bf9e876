name: inferometer gate
description: Fails a change that makes a model slower, alters its outputs or breaks a budget, and says why in the job's summary.

inputs:
  model:
    description: The model's path in the repository, with any @KEY=VALUE settings.
    required: true
  base:
    description: The commit, branch or tag to compare with. It is fetched if the clone lacks it.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  arguments:
    description: Further options of `inferometer compare`, quoted as in a shell.
    default: ""
  retry-time:
    description: The --time of a second try, if the first is undecided. If it is empty, there is none.
    default: 30s
  package:
    description: What pip installs, such as a wheel. The default builds the action's own source, and `none` takes the program on the PATH.
    default: ""

outputs:
  gate:
    description: pass, fail, undecided, error, or new for an added model that meets its budgets.
    value: ${{ steps.gate.outputs.gate }}
  result:
    description: The path of the result's JSON.
    value: ${{ steps.gate.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install inferometer
      if: inputs.package != 'none'
      shell: bash
      env:
        PACKAGE: ${{ inputs.package || github.action_path }}
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
    - name: Compare with the base
      id: gate
      shell: bash
      env:
        MODEL: ${{ inputs.model }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
        RETRY_TIME: ${{ inputs.retry-time }}
      run: '"$GITHUB_ACTION_PATH/action/gate.sh"'
