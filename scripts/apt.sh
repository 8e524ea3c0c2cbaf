# Sourced by the other scripts. apt_install PACKAGE... installs those that are missing.
apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; assuming that these are installed: $*" >&2
        return 0
    fi
    missing=
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    sudo=
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || { echo "Have root run: apt-get install$missing" >&2; return 1; }
        sudo=sudo
    fi
    echo "Installing$missing" >&2
    $sudo apt-get update -qq >&2
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}
