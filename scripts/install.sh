#!/usr/bin/env bash
# Installs what is missing: system packages, then the Python environment in .venv.
# With --dev it adds what the tests and checks need. Quick when nothing changed.
set -euo pipefail
cd "$(dirname "$0")/.."

debian=(postgresql poppler-utils poppler-data tesseract-ocr tesseract-ocr-deu tesseract-ocr-eng tesseract-ocr-osd
    fonts-dejavu-core python3-venv)
homebrew=(postgresql@17 poppler tesseract tesseract-lang python@3.13)
requirements=(requirements.txt)
if [ "${1:-}" = --dev ]; then
    debian+=(dovecot-imapd fonts-liberation git libatomic1 openssl)
    command -v chromium >/dev/null || debian+=(chromium)
    # kubectl renders the manifests. Ubuntu has no package of it, and their tests are skipped where it is missing.
    if ! command -v kubectl >/dev/null && grep -qsx ID=debian /etc/os-release; then
        if grep -q bookworm /etc/os-release; then debian+=(kubernetes-client); else debian+=(kubectl); fi
    fi
    requirements+=(requirements-dev.txt)
fi

missing=()
if command -v apt-get >/dev/null; then
    for package in "${debian[@]}"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing with apt-get: ${missing[*]}"
        as_root=(env DEBIAN_FRONTEND=noninteractive)
        if [ "$(id -u)" != 0 ]; then
            command -v sudo >/dev/null ||
                { echo "There is no sudo. Ask an administrator to run: apt-get install ${missing[*]}" >&2; exit 1; }
            as_root=(sudo "${as_root[@]}")
        fi
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
        # Debian starts dovecot on every interface. The tests start their own, on loopback.
        if [[ " ${missing[*]} " == *" dovecot-imapd "* ]] && command -v systemctl >/dev/null; then
            "${as_root[@]}" systemctl disable dovecot
            [ ! -d /run/systemd/system ] || "${as_root[@]}" systemctl stop dovecot
        fi
    fi
elif command -v brew >/dev/null; then
    for package in "${homebrew[@]}"; do
        [ -d "$(brew --prefix)/opt/$package" ] || missing+=("$package")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing with Homebrew: ${missing[*]}"
        brew install "${missing[@]}"
    fi
else
    echo "Found neither apt-get nor Homebrew. Install these yourself: ${debian[*]}" >&2
fi

if [ ! -x .venv/bin/uv ]; then
    for python in /usr/bin/python3 python3 python3.13 python3.12 python3.11 ""; do
        [ -n "$python" ] || { echo "Ablage needs Python 3.11 or newer. Install it and run this again." >&2; exit 1; }
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    echo "Creating the Python environment in .venv"
    "$python" -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check uv
fi

for file in "${requirements[@]}"; do
    wanted=$({ pwd; cat pyproject.toml "$file"; } | cksum)
    [ "$(cat ".venv/$file.installed" 2>/dev/null)" = "$wanted" ] && continue
    echo "Installing the Python packages of $file"
    # Compiling now saves time and memory at the first start, and at every start where Python may not write bytecode.
    .venv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python --requirement "$file" --editable .
    echo "$wanted" >".venv/$file.installed"
done
.venv/bin/python -m compileall -q protos services
