# Sourced by the other scripts: `prepare EXTRAS` makes .venv on first use, and again when pyproject.toml changes.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

prepare() {
    local stamp=$venv/ready-${1:-base} wanted
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    echo "Setting up $venv; this takes a minute or two, once." >&2
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    local log=$venv/install.log
    if ! "$venv/bin/python" -m pip install torch==2.13.0 --editable "$root${1:+[$1]}" >"$log" 2>&1; then
        tail -n 20 "$log" >&2
        exit 1
    fi
    echo "$wanted" | tee "$venv/ready-base" >"$stamp"
}
