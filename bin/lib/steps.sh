# shellcheck shell=bash
# Runs the steps of run-tests, some side by side, and adds up their results. A step that fails stops no other.

declare -A background_jobs

begin_steps() {
    STEPS_DIR=$(mktemp -d) || exit
    touch "$STEPS_DIR/counts"
    trap 'kill -- "${background_jobs[@]/#/-}" 2>/dev/null; rm -rf "$STEPS_DIR"' EXIT
}

# count PASSED FAILED: adds to the result of the running step.
count() {
    echo "$step_name $1 $2" >>"$STEPS_DIR/counts"
}

# failed NAME
failed() {
    grep -q "^$1 [0-9]* [1-9]" "$STEPS_DIR/counts"
}

# prepare NAME COMMAND...: a step that counts only when it fails.
prepare() {
    local step_name=$1 start=$SECONDS
    say "$step_name"
    ("${@:2}") || failed "$step_name" || count 0 1
    say "$step_name took $((SECONDS - start)) s"
}

# step NAME COMMAND...: counts as one test, unless the command calls count.
step() {
    local step_name=$1
    prepare "$@"
    grep -q "^$step_name " "$STEPS_DIR/counts" || count 1 0
}

# in_background JOB COMMAND...: runs at a low priority, in a process group that can be ended as one.
in_background() {
    set -m
    (renice -n 10 -p $BASHPID >/dev/null; "${@:2}") </dev/null >"$STEPS_DIR/$1.log" 2>&1 &
    background_jobs[$1]=$!
    set +m
}

# wait_for JOB: prints its output, if it was started.
wait_for() {
    [[ -v background_jobs[$1] ]] || return 0
    wait "${background_jobs[$1]}" || step_name=$1 count 0 1
    unset "background_jobs[$1]"
    cat "$STEPS_DIR/$1.log"
}

# Prints the totals, and fails if anything did.
end_steps() {
    say "Finished in $SECONDS s"
    awk '$3 && !named[$1]++ { print "FAILED: " $1 }
        { passed += $2; failed += $3 }
        END { printf "%d passed, %d failed\n", passed, failed; exit failed > 0 }' "$STEPS_DIR/counts"
}
