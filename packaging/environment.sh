#!/bin/sh
# Makes sure that .venv/ is an environment of the Python that .python-version names.
# Set PYTHON to choose the interpreter yourself.
set -eu
wanted=$(cat .python-version)

is_wanted() {
    version=$("$1" -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null) || return 1
    [ "$version" = "$wanted" ]
}

installed_python() {
    for python in "python$wanted" python3 "$(pyenv prefix "$wanted" 2>/dev/null)/bin/python"; do
        if is_wanted "$python"; then
            echo "$python"
            return
        fi
    done
    return 1
}

# uv knows more places to look, and can download a Python. It is borrowed if it is not installed.
python_from_uv() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    # In the project's folder, a version manager would refuse to run any other Python.
    cd "$scratch"
    if ! uv --version >/dev/null 2>&1; then
        python3 -m venv . || return 1
        bin/python -m pip install --quiet --only-binary=:all: --retries 0 --timeout 10 uv || return 1
        PATH="$scratch/bin:$PATH"
    fi
    uv python find --system "$wanted" && return
    UV_HTTP_RETRIES=0 uv python install --no-bin "$wanted" >&2 || return 1
    uv python find --system "$wanted"
}

if is_wanted .venv/bin/python && [ -x .venv/bin/pip ]; then
    exit 0
fi

if [ -n "${PYTHON:-}" ]; then
    python=$PYTHON
    if ! is_wanted "$python"; then
        echo "PYTHON is $python, which is not Python $wanted. Name one that is, or unset it." >&2
        exit 1
    fi
elif ! python=$(installed_python); then
    echo "Python $wanted is not on your PATH. Trying to get it with uv." >&2
    if ! python=$(python_from_uv 2>/dev/null); then
        cat >&2 <<MESSAGE
foldviz needs Python $wanted, because some of its libraries have no build for a later one yet.
It could not be found or downloaded. Install it in one of these ways, and run make again:
    uv python install $wanted
    pyenv install $wanted
    brew install python@$wanted
    the installer at https://www.python.org/downloads/
If you have it already, say where: make run PYTHON=/path/to/python$wanted
MESSAGE
        exit 1
    fi
fi

# Writing one Python's environment over another's would leave parts of both.
rm -rf .venv
"$python" -m venv .venv
