#!/bin/sh
# The plugin holds only the wiring. Without the program its other hooks do nothing, so say that at the start.
command -v gitmem >/dev/null && exit
echo '{"systemMessage": "The gitmem plugin needs the gitmem program on your PATH, so nothing is being remembered. Its README says how to install it."}'
