# Sourced by the other scripts: `prepare EXTRAS` makes .venv on first use, and again when pyproject.toml changes.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
tested_torch=2.13.0

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
}

find_python() {
    local candidate candidates=(python3 python3.13 python3.12 python3.11 python3.14 python)
    [ -z "${PYTHON:-}" ] || candidates=("$PYTHON")
    for candidate in "${candidates[@]}"; do
        if is_recent "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    echo "Error: poetgen needs Python 3.11 or later, and ${PYTHON:-python3} is older or missing." \
        "Install one, or name it: PYTHON=/path/to/python3.12 $0" >&2
    return 2
}

# An environment goes bad when its Python is too old, was upgraded away, or never got pip.
make_venv() {
    is_recent "$venv/bin/python" && "$venv/bin/python" -m pip --version >/dev/null 2>&1 && return
    local python
    python=$(find_python) || exit 2
    if ! "$python" -m venv --clear "$venv" >&2; then
        echo "Error: $python cannot make a virtual environment. On Debian or Ubuntu, install python3-venv." >&2
        exit 2
    fi
}

install_project() {
    local log=$venv/install.log pip=("$venv/bin/python" -m pip install --editable "$root${1:+[$1]}")
    "${pip[@]}" "torch==$tested_torch" >"$log" 2>&1 && return
    if grep -q "No matching distribution found for torch" "$log"; then
        echo "torch $tested_torch has no build for this system; trying the other releases that poetgen accepts." >&2
        "${pip[@]}" >>"$log" 2>&1 && return
    fi
    tail -n 20 "$log" >&2
    echo "Error: the installation failed. The whole log is $log." >&2
    exit 2
}

# Without starting Python, since this runs before every command. A system upgrade leaves the links dangling, or
# points them at a release whose packages are elsewhere.
is_whole() {
    local python=$venv/bin/python
    [ -x "$python" ] && [ -x "$venv/bin/poetgen" ] && [ ! "$python" -nt "$venv/ready-base" ]
}

prepare() {
    local stamp=$venv/ready-${1:-base} wanted
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && is_whole && return
    make_venv
    echo "Setting up $venv, once. This downloads PyTorch and the other libraries: on Linux, several GB." >&2
    install_project "$1"
    echo "$wanted" | tee "$venv/ready-base" >"$stamp"
}
