# The linter of GitHub's workflows. It also checks the scripts in them, if it finds ShellCheck.
.venv/bin/python tools/conda_install.py "$PWD/build/actionlint" 'actionlint ==1.7.12' 'shellcheck ==0.11.0'
export PATH=$PATH:$PWD/build/actionlint/bin
