#!/bin/sh
# As root, on x86-64 Debian 12: disk.sh FOLDER. Makes the virtual board's disk there, with this checkout
# installed by install.sh. The system below it is made once, and kept.
set -eu
here=$(cd "$(dirname "$0")" && pwd) work=$(realpath -m "$1")
base=$work/base root=$work/root PATH=$PATH:/usr/sbin
mkdir -p "$work/pip"

if ! cmp -s "$here/base.sh" "$work/base.sh"; then
    echo "Making the board's system, which takes some minutes."
    rm -rf --one-file-system "$base"
    "$here/base.sh" "$base"
    cp "$here/base.sh" "$work/base.sh"
fi
rm -rf --one-file-system "$root"
cp -a "$base" "$root"
mkdir "$root/src" "$root/pip"
(cd "$here/../.." && tar -c --exclude __pycache__ edge tools models systemd pyproject.toml README.md LICENSE) |
    tar -x -C "$root/src"
cp -r "$here/guest" "$root/opt/board"
cp "$here/guest/board.service" "$root/etc/systemd/system/"

# install.sh needs a network, which the board has not, so it runs here in a chroot. The mounts end with it.
cp "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$root/tmp/authorities.crt"
cp /etc/resolv.conf /etc/hosts "$root/etc/"
# shellcheck disable=SC2016
unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount --bind /dev "$0/dev" && mount --bind "$1" "$0/pip" &&
    shift && exec chroot "$0" "$@"' "$root" "$work/pip" \
    env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive PIP_CERT=/tmp/authorities.crt PIP_CACHE_DIR=/pip \
    PIP_QUIET=1 ${PIP_INDEX_URL:+"PIP_INDEX_URL=$PIP_INDEX_URL"} \
    sh -ec '/src/systemd/install.sh probe; systemctl --quiet enable board'

echo '127.0.0.1 localhost board' >"$root/etc/hosts"
echo board >"$root/etc/hostname"
: >"$root/etc/resolv.conf"
echo '/dev/vda / ext4 defaults 0 1' >"$root/etc/fstab"
rm -f "$work/disk.raw"
mke2fs -q -t ext4 -d "$root" "$work/disk.raw" 5G
cp -L "$root/vmlinuz" "$root/initrd.img" "$work/"
chown "${SUDO_UID:-0}" "${work%/*}" "$work" "$work/disk.raw" "$work/vmlinuz" "$work/initrd.img"
rm -rf --one-file-system "$root"
