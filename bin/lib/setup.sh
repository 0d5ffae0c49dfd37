# shellcheck shell=bash
# Installs packages and builds, for quickstart, run-tests and run-bench. Sourcing it sets ROOT, the project's folder.

# shellcheck source=bin/lib/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

# shellcheck disable=SC2034 # for the scripts that source this file
{
    BUILD_PACKAGES=(
        gcc libc6-dev make autoconf automake pkg-config python3 libglib2.0-dev libjansson-dev libisal-dev zlib1g-dev
        liblz4-dev libzstd-dev libsnappy-dev libxxhash-dev librdkafka-dev libzookeeper-mt-dev
        libssl-dev libkrb5-dev libcjose-dev
    )
    # ZooKeeper's server, without the desktop Java that "zookeeper" brings or the service that "zookeeperd" starts.
    RUN_PACKAGES=(default-jre-headless libzookeeper-java)
}

say() {
    printf '==> %s\n' "$*"
}

# install_packages PACKAGE...: installs those that are missing, and says so first.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu, so nothing is installed for you. You need the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing missing packages with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One unreachable source fails the update, though the packages may well come from another.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" ||
        die "the packages could not be installed. As root, run: apt-get install ${missing[*]}"
}

# configure_into DIR [CONFIGURE_FLAG...]: readies the absolute DIR for make.
# A folder is configured again only when flags are given and differ from the last ones.
configure_into() {
    local dir=$1
    shift
    mkdir -p "$dir" || die "cannot create $dir"
    say "Building in $dir"
    if [[ ! -x $ROOT/configure || ! -f $ROOT/Makefile.in ]]; then
        (cd "$ROOT" && autoreconf -i 2>&1 | sed '/installing/d' && [[ -x configure ]]) || die "autoreconf failed"
    fi
    if [[ ! -f $dir/Makefile || ($# -gt 0 && $(cat "$dir/.flags" 2>/dev/null) != "$*") ]]; then
        [[ ! -f $dir/Makefile ]] || make -s -C "$dir" clean >/dev/null
        (cd "$dir" && "$ROOT/configure" -q "$@" && echo "$*" >.flags) || die "configure failed in $dir"
    fi
}

# build_into DIR [CONFIGURE_FLAG...]: brings the build in DIR up to date. DIR is absolute, or relative to ROOT.
build_into() {
    local dir=$1
    [[ $dir == /* ]] || dir=$ROOT/$dir
    configure_into "$dir" "${@:2}"
    make -s --no-print-directory -C "$dir" -j"$(nproc)" || die "the build failed in $dir"
}

# python_environment NAME REQUIREMENTS: puts a cached virtual environment with those packages first on PATH.
python_environment() {
    local dir=${XDG_CACHE_HOME:-$HOME/.cache}/odradek/python-$1
    if ! cmp -s "$2" "$dir/requirements.txt"; then
        say "Installing Python packages into $dir"
        python3 -m venv "$dir" || die "cannot create $dir. It needs the package python3-venv."
        "$dir/bin/pip" install -q -r "$2" || die "pip could not install the packages of $2"
        cp "$2" "$dir/requirements.txt"
    fi
    PATH=$dir/bin:$PATH
}
