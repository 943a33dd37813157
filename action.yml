name: donewhen verify
description: Checks that a pull request's tests pass, and not because they were deleted, skipped or edited.
branding:
  icon: check-circle
  color: green

inputs:
  test:
    description: The test command. By default it is found in the project.
    default: ""
  contract:
    description: A contract to judge by, in place of the tests alone. It is read from the base.
    default: ""
  base:
    description: The commit, branch or tag to compare with. By default the pull request's base, or what came before a push.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."
  network:
    description: Whether the tests may reach the network, where the runner has a sandbox.
    default: "false"
  fail-on-review:
    description: Whether the verdict needs_review fails the step.
    default: "true"

outputs:
  verdict:
    description: One of done, not_done, needs_review and unknown.
    value: ${{ steps.verify.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Build donewhen
      shell: bash
      env:
        ACTION_PATH: ${{ github.action_path }}
      run: |
        cd "$ACTION_PATH"
        if [[ -f dist/cli.js && -d node_modules ]]; then exit 0; fi
        if ! { npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/build.js --no-types; }; then
          echo "donewhen could not be built, so nothing was checked. It needs Node 20.19 or later." | tee -a "$GITHUB_STEP_SUMMARY"
          exit 1
        fi

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script only as variables, so that none is read as shell text.
      env:
        ACTION_PATH: ${{ github.action_path }}
        TEST: ${{ inputs.test }}
        CONTRACT: ${{ inputs.contract }}
        BASE: ${{ inputs.base }}
        NETWORK: ${{ inputs.network }}
        FAIL_ON_REVIEW: ${{ inputs.fail-on-review }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: bash "$ACTION_PATH/scripts/action.sh"
