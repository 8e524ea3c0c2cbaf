# Sourced by the other scripts. conda_install PACKAGE PROGRAM puts PROGRAM in .tools/PACKAGE/bin, or fails.
conda_install() {
    [ ! -e ".tools/$1/installed" ] || [ ! -x ".tools/$1/bin/$2" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "$1 is installed with micromamba, which is not on PATH." >&2
        return 1
    fi
    echo "Installing $1 in .tools/$1" >&2
    rm -rf ".tools/$1"
    micromamba create -q -y -p "$PWD/.tools/$1" -c conda-forge "$1" >&2 && touch ".tools/$1/installed"
}
