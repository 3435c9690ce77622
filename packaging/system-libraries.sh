#!/bin/sh
# Installs the system libraries that Qt and VTK need, and any packages named as arguments.
# Without root it prints the line that does. Other systems ship these libraries themselves.
command -v dpkg-query >/dev/null || exit 0
missing=""
for package in libgl1 libegl1 libgl1-mesa-dri libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 \
    libxcb-shape0 libxcb-image0 libxcb-render-util0 libxkbcommon-x11-0 libdbus-1-3 \
    libfontconfig1 fonts-dejavu-core "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
if [ "$(id -u)" -ne 0 ]; then
    echo "Some system libraries are missing. Run: sudo apt-get install$missing" >&2
    exit 1
fi
apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null
