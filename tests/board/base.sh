#!/bin/sh
# As root: base.sh FOLDER. Makes a Debian 12 tree with a kernel and gpio-sim, but no compiler and no Ripelight.
set -eu
root=$1
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -1)

# Debian's kernel leaves gpio-sim out, so it is built from that kernel's source.
KERNEL=$(
    cat <<'INSIDE'
apt-get install -qq --no-install-recommends linux-headers-amd64 make xz-utils
kernel=$(ls /lib/modules)
mkdir /tmp/sim && cd /tmp/sim
apt-get download -qq linux-source-6.1
dpkg-deb --fsys-tarfile ./*.deb | tar -xO ./usr/src/linux-source-6.1.tar.xz | xz -dT0 |
    tar -x --transform 's,.*/,,' --wildcards '*/gpio/gpio-sim.c' '*/drivers/gpio/gpiolib.h' '*/irq/irq_sim.c'
# irq_sim is written to be built in, and a module may not call irq_to_desc.
sed -i -e '1i #include <linux/module.h>' -e '$a MODULE_LICENSE("GPL");' \
    -e 's/handle_simple_irq(irq_to_desc(irqnum))/generic_handle_irq(irqnum)/' irq_sim.c
# The worse of a Pi's two ways: a released output keeps its level. Otherwise a broken stop hook would pass.
sed -i '/^static void gpio_sim_free/,/^}/{/__assign_bit/d}' gpio-sim.c
# A line's `pull` stands for a resistor on the board: it outweighs the chip's own, and sets an input's level.
sed -i -e '/^static int gpio_sim_set_config/,/^}/s/return gpio_sim_apply_pull(.*);/return chip ? 0 : -ENODEV;/' \
    -e '/^static int gpio_sim_direction_input/,/^}/s/__set_bit.*/& __assign_bit(offset, chip->value_map, test_bit(offset, chip->pull_map));/' \
    gpio-sim.c
echo 'obj-m := gpio-sim.o irq_sim.o' >Makefile
make -s -C "/lib/modules/$kernel/build" M=/tmp/sim modules
install -D -t "/lib/modules/$kernel/extra" ./*.ko
apt-get purge -qq --autoremove linux-headers-amd64 make
cd "/lib/modules/$kernel/kernel"
rm -r sound net drivers/net drivers/gpu drivers/media drivers/infiniband drivers/scsi drivers/staging
depmod "$kernel"
# Booting is the slowest part of the test.
printf 'MODULES=list\nCOMPRESS=gzip\n' >/etc/initramfs-tools/conf.d/board
printf 'virtio_pci\nvirtio_blk\next4\n' >>/etc/initramfs-tools/modules
update-initramfs -u
systemctl --quiet mask getty.target timers.target
INSIDE
)
export KERNEL
# shellcheck disable=SC2016
mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io \
    --include=systemd-sysv,udev,dbus,kmod,python3,ca-certificates,gpiod,mosquitto,mosquitto-clients,linux-image-amd64 \
    --customize-hook='chroot "$1" sh -euc "$KERNEL"' bookworm "$root" "$mirror"
