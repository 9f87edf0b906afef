#!/bin/sh
# Analyse an export through the dashboard's worker on Windows Python under Wine.
#
#   scripts/check_windows.sh EXPORT [CACHE_DIRECTORY]
#
# Needs x86-64 Linux with wine, micromamba, binutils and python3. The first run installs Windows Python and the pinned
# wheels (about 2 GB) into CACHE_DIRECTORY, by default build/wine.
set -eu

export_path=$(realpath "${1:?usage: check_windows.sh EXPORT [CACHE_DIRECTORY]}")
project_directory=$(realpath "$(dirname "$0")/..")
cache_directory=$(realpath -m "${2:-$project_directory/build/wine}")
python_directory=$cache_directory/python
mkdir -p "$cache_directory"
cd "$project_directory"

# The native ucrtbase has functions that numpy and scipy call and Wine's lacks.
export WINEPREFIX="$cache_directory/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b'
# torch's OpenMP runtime otherwise calls a NUMA function that Wine lacks.
export KMP_AFFINITY=disabled
[ -d "$WINEPREFIX" ] || wineboot --init

if [ ! -f "$python_directory/python.exe" ]; then
    micromamba create -y -q -r "$cache_directory/mamba" -p "$python_directory" --platform win-64 -c conda-forge python=3.11
fi

# pip evaluates environment markers for the host even with --platform; uv evaluates them for the target.
[ -x "$cache_directory/tools/bin/uv" ] || python3 -m pip install -q --target "$cache_directory/tools" uv
"$cache_directory/tools/bin/uv" pip install -q --python python3 --python-platform x86_64-pc-windows-msvc \
    --python-version 3.11.5 --target "$python_directory/Lib/site-packages" -r requirements.txt -c constraints.txt

# Rust extensions import ProcessPrng from bcryptprimitives.dll, which Wine 8 lacks. RtlGenRandom is equivalent.
shim_path=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -f "$shim_path" ]; then
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$cache_directory/shim.def"
    ld -m i386pep --shared --entry 0 -o "$shim_path" "$cache_directory/shim.def"
fi

# conda's Python loads OpenSSL and SQLite from Library\bin. Piped streams are valid Windows handles in any terminal.
export WINEPATH="Z:$python_directory/Library/bin"
exit_status_path=$cache_directory/exit-status
{
    exit_status=0
    wine "$python_directory/python.exe" -m scripts.check_worker "Z:$export_path" </dev/null 2>&1 || exit_status=$?
    echo "$exit_status" >"$exit_status_path"
} | cat
exit "$(cat "$exit_status_path")"
