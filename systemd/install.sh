#!/bin/sh
# Installs or upgrades Ripelight as a service. It keeps an existing configuration, and starts nothing new.
set -eu
umask 022

fail() {
    echo "$*" >&2
    exit 2
}

usage="usage: sudo systemd/install.sh probe|station|jetson|bench [--python PATH] [--root FOLDER] [--files-only]"
here=$(cd "$(dirname "$0")" && pwd)
profile='' python=python3 root='' program=yes
while [ $# -gt 0 ]; do
    case $1 in
        probe | station | jetson | bench) profile=$1 ;;
        --python) [ -n "${2-}" ] || fail "$usage"; python=$2; shift ;;
        --root) [ -n "${2-}" ] || fail "$usage"; root=$(realpath -ms "$2"); shift ;;
        --files-only) program='' ;;
        *) fail "$usage" ;;
    esac
    shift
done
[ -n "$profile" ] || fail "$usage"
[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "Run this with sudo, or try it out with --root FOLDER."

if [ -n "$program" ]; then
    [ "$(getconf LONG_BIT)" = 64 ] || fail "Ripelight needs a 64-bit system, as LiteRT has no other build."
    glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=none
    case $glibc in
        "glibc 2.3"[4-9]* | "glibc 2."[4-9][0-9]* | "glibc "[3-9].*) ;;
        *) fail "LiteRT needs glibc 2.34 or later, and this system has $glibc. On a Jetson, JetPack 5 is too old: \
install JetPack 6. On a Raspberry Pi, install Bookworm or later." ;;
    esac
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$python is not Python 3.11 or later. Install one that every user can run, and give --python."
    if [ -z "$root" ]; then
        apt-get update
        apt-get install -y --no-install-recommends python3-venv libusb-1.0-0
    fi
    "$python" -m venv "$root/opt/ripelight"
    "$here/install-driver.sh" "$root/opt/ripelight/bin/python"
    "$root/opt/ripelight/bin/pip" install "${here%/*}[gpiod]"
    mkdir -p "$root/usr/local/bin"
    ln -sfr "$root/opt/ripelight/bin/ripelight" "$root/usr/local/bin/ripelight"
fi

install -D -m 644 "$here/ripelight.service" "$root/etc/systemd/system/ripelight.service"
install -D -m 644 "$here/60-ripelight.rules" "$root/etc/udev/rules.d/60-ripelight.rules"
install -D -m 644 "$here/ripelight.sysusers" "$root/etc/sysusers.d/ripelight.conf"
[ "$profile" != jetson ] ||
    [ -e "$root/etc/systemd/system/ripelight-pinmux.service" ] ||
    install -m 644 "$here/ripelight-pinmux.service" "$root/etc/systemd/system/"
config=/etc/ripelight/config.toml
[ -e "$root$config" ] || install -D -m 644 "$here/$profile.toml" "$root$config"
install -d -m 750 "$root/var/lib/ripelight"

# Without this a Raspberry Pi keeps an output on when the process that drove it is killed.
boot=$root/boot/firmware/config.txt
if [ -f "$boot" ] && ! grep -q '^dtparam=strict_gpiod' "$boot"; then
    printf '\n[all]\ndtparam=strict_gpiod\n' >>"$boot"
    echo "Added dtparam=strict_gpiod to $boot. It holds from the next boot."
fi

if [ -z "$root" ]; then
    systemd-sysusers ripelight.conf
    chown ripelight: /var/lib/ripelight
    if [ -d /run/systemd/system ]; then # not while an image is being built
        udevadm control --reload
        udevadm trigger --subsystem-match=usb --subsystem-match=gpio
        systemctl daemon-reload
        systemctl try-restart ripelight
    fi
fi

cat <<NEXT
Installed${root:+ under $root}. Next:
  1. Make $config match your wiring, and copy your models beside it.
  2. sudo -u ripelight ripelight doctor $config
  3. sudo systemctl enable --now ripelight
NEXT
[ "$profile" != jetson ] || echo "Before step 2, set the pins' directions: see A Jetson in docs/install.md."
