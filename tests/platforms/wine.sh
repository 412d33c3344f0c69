#!/usr/bin/env bash
# Installs gitmem into a Windows Python under Wine, and runs the Windows tests there. Needs wine and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=${WINE_FOLDER:-$PWD/build/wine}
mkdir -p "$folder"
export WINEPREFIX=$folder/prefix WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d' WINEDEBUG=-all
python='C:\venv\Scripts\python.exe'
trap 'wineserver --kill || true' EXIT

# Under Wine, Python starts only if its three streams are pipes.
windows() { true | wine "$@" 2>&1 | cat; }

if [ ! -d "$WINEPREFIX/drive_c/venv" ]; then
    # 3.11, because later versions crash under Wine 8.
    CONDA_SUBDIR=win-64 micromamba create --yes --quiet --prefix "$folder/python" --platform win-64 -c conda-forge python=3.11
    windows winecfg -v win10
    windows "$folder/python/python.exe" -m venv 'C:\venv'
fi
.venv/bin/uv pip compile --quiet --python-platform windows --python-version 3.11 pyproject.toml - \
    <<<$'hatchling\npytest' >"$folder/requirements.txt"
.venv/bin/uv pip install --quiet --python-platform windows --python-version 3.11 --link-mode copy \
    --target "$WINEPREFIX/drive_c/venv/Lib/site-packages" --requirements "$folder/requirements.txt"
windows "$python" -m pip install --quiet --no-index --no-build-isolation --no-deps --force-reinstall .
windows "$python" -P -m pytest --quiet --noconftest -p no:cacheprovider -o pythonpath= tests/platforms/test_windows.py "$@"
