# shellcheck shell=bash
# What every script needs: ROOT, the project's folder, and the way to its programs and running servers.

ROOT=$(readlink -f "${BASH_SOURCE[0]}")
ROOT=${ROOT%/bin/lib/*}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# program NAME: prints the path of odradek or odradekd.
program() {
    local path=${ODRADEK_BUILD:-$ROOT/build}/$1
    [[ -x $path ]] || die "there is no $path. Run $ROOT/bin/quickstart to build it, or set ODRADEK_BUILD to its folder."
    printf '%s\n' "$path"
}

# mark kafka|zookeeper: prints the word, on a server's command line, that ties it to this installation.
mark() {
    case $1 in
    kafka) printf '%s\n' "odradekd[$ROOT]" ;;
    zookeeper) printf '%s\n' "-Dodradek.installation=$ROOT" ;;
    esac
}

# is_listening HOST PORT
is_listening() {
    (: <>"/dev/tcp/$1/$2") 2>/dev/null
}

# has_argument PID WORD. A process that has ended has none.
has_argument() {
    grep -qszxF -f - "/proc/$1/cmdline" <<<"$2"
}

# server_pids kafka|zookeeper [FILE]: prints the ids of this installation's servers, or of those started on FILE.
server_pids() {
    local pid
    # shellcheck disable=SC2062 # the pattern is on standard input, and these are files
    for pid in $(mark "$1" | grep -lszxF -f - /proc/*/cmdline | cut -d / -f 3); do
        if (($# < 2)) || has_argument "$pid" "$2"; then
            echo "$pid"
        fi
    done
}

# called_as: prints which name in bin/ led to this script, without .sh, even behind a user's link of another name.
called_as() {
    local link=$0 target
    while target=$(readlink "$link") && [[ ! $target =~ ^lib/[^/]+$ ]]; do
        [[ $target == /* ]] || target=$(dirname "$link")/$target
        link=$target
    done
    basename "$link" .sh
}
