#!/usr/bin/env bash
# Compares $MODEL with itself as of $BASE. It writes the job's summary and the step's outputs, and exits as the gate does.
set -euo pipefail
folder=$(mktemp -d "$RUNNER_TEMP/inferometer-gate.XXXXXX")

# xargs takes quotes as a shell does, but runs nothing that they hold.
xargs --no-run-if-empty printf '%s\0' <<< "${ARGUMENTS?}" > "$folder/arguments"
mapfile -d '' arguments < "$folder/arguments"

# The first push of a branch has only zeros for a base, and some events have none. Both take the default branch.
if [[ $BASE =~ ^0*$ ]] || ! commit=$(git rev-parse --quiet --verify --end-of-options "$BASE^{commit}"); then
  [[ $BASE =~ ^0*$ ]] && BASE=HEAD
  depth=()
  [ "$(git rev-parse --is-shallow-repository)" = true ] && depth=(--depth=1)
  git fetch --quiet --no-tags "${depth[@]}" -- origin "${BASE#origin/}"
  commit=$(git rev-parse "FETCH_HEAD^{commit}")
fi
commit=$(git rev-parse --short=12 "$commit")

# Only a model that the change commits for the first time has no baseline. Any other that the base lacks is an error.
path=$MODEL
[ -e "$path" ] || path=${MODEL%%[@:]*}
is_in() { [ -n "$(git --literal-pathspecs ls-tree "$1" -- "${path%/}" 2> /dev/null)" ]; }
compare() {
  status=0
  inferometer compare --json "$folder/result.json" --markdown "$folder/summary.md" "${arguments[@]}" "$@" \
    -- "git:$commit:$MODEL" "$MODEL" || status=$?
}
verdicts=(pass fail error error undecided)
if is_in HEAD && ! is_in "$commit"; then
  printf 'The model is not in %s, so it is compared with itself, and only its budgets count.\n\n' "$commit" >> "$GITHUB_STEP_SUMMARY"
  commit=HEAD
  verdicts[0]=new
else
  arguments+=(--gate)
fi
compare
if [ "$status" = 4 ] && [ -n "$RETRY_TIME" ] && ! [[ " ${arguments[*]}" =~ \ --(time|runs)([\ =]|$) ]]; then
  compare --time "$RETRY_TIME"
fi

printf 'gate=%s\nresult=%s\n' "${verdicts[status]:-error}" "$folder/result.json" >> "$GITHUB_OUTPUT"
[ ! -f "$folder/summary.md" ] || cat "$folder/summary.md" >> "$GITHUB_STEP_SUMMARY"
exit "$status"
