name: normcheck
description: Check ports of LayerNorm and RMSNorm against the conformance suite
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files and folders, one on each line. By default, the ports in the settings.
    default: ""
  options:
    description: Options of `normcheck check`, one on each line, as in --junit=report.xml
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  python:
    description: A Python of 3.11 or later. Python ports can import its packages.
    default: python3

runs:
  using: composite
  steps:
    - name: Make an environment that sees the packages of the given Python
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        "$INPUT_PYTHON" -m venv "$RUNNER_TEMP/normcheck"
        packages=$("$RUNNER_TEMP/normcheck/bin/python" -c 'import site; print(site.getsitepackages()[0])')
        # --system-site-packages would reach the base installation, and not a virtual environment.
        "$INPUT_PYTHON" - > "$packages/given-python.pth" <<'PYTHON'
        import site

        user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        for folder in user + site.getsitepackages():
            print(f"import site; site.addsitedir({folder!a})")
        PYTHON

    - name: Install normcheck
      shell: bash
      run: |
        "$RUNNER_TEMP/normcheck/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check the ports
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        words=()
        while read -r word; do
          if [[ -n $word ]]; then words+=("$word"); fi
        done <<< "$INPUT_OPTIONS"$'\n--\n'"$INPUT_PATHS"
        exec "$RUNNER_TEMP/normcheck/bin/normcheck" check "${words[@]}"
