#!/usr/bin/env bash
# Installs the hosts that the real_host tests drive into .hosts/, at the versions docs/hosts.md names.
set -euo pipefail
cd "$(dirname "$0")/../.."

install() { # folder, package@version, extra npm flags
    local folder=".hosts/$1" package=$2
    shift 2
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$package" ] && return
    mkdir -p "$folder"
    npm install --prefix "$folder" --no-audit --no-fund --loglevel error "$@" "$package"
    echo "$package" >"$folder/installed"
}

# Command Code needs Node 22 or later.
if [ ! -x .hosts/node/bin/node ]; then
    if node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
        mkdir -p .hosts/node/bin
        ln -sf "$(node -p process.execPath)" .hosts/node/bin/node
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$PWD/.hosts/node" --channel conda-forge nodejs=22
    else
        echo "The hosts need Node 22 or later; install it, or micromamba, and run this again." >&2
        exit 1
    fi
fi
export PATH="$PWD/.hosts/node/bin:$PATH"

install claude-code @anthropic-ai/claude-code@2.1.358
install codex @openai/codex@0.177.4
install gemini @google/gemini-cli@0.72.0
install copilot @github/copilot@1.0.102
install opencode opencode-ai@1.19.5
install opencode2 @opencode/cli@2.2.5
install command-code command-code@1.64.0 --before 2026-09-23 # It crashes on import with later dependencies.
