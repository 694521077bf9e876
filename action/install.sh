#!/usr/bin/env bash
# Installs $PACKAGE in an environment of its own. Only the program goes on the PATH, so the job keeps its Python.
set -euo pipefail
folder=$RUNNER_TEMP/inferometer
python3 -m venv "$folder/environment"
"$folder/environment/bin/python" -m pip install --quiet -- "$PACKAGE"
mkdir -p "$folder/bin"
ln -sf "$folder/environment/bin/inferometer" "$folder/bin"
echo "$folder/bin" >> "$GITHUB_PATH"
