"""The virtual board under QEMU, from the outside."""

import json
import socket
import subprocess
from functools import partial

# With -icount the board's clock counts its own instructions, at one a nanosecond. A busy host then makes the
# test slower, but never makes the board late.
_QEMU = """qemu-system-x86_64 -accel tcg -icount shift=0 -cpu Nehalem -m 512M -nic none -nodefaults
    -display none -kernel vmlinuz -initrd initrd.img -drive file=running.raw,format=raw,if=virtio
    -serial file:console.log -device virtio-serial -device virtserialport,chardev=test,name=test"""
_KERNEL = "root=/dev/vda console=ttyS0 quiet mitigations=off nokaslr cryptomgr.notests audit=0"
_PATIENCE_S = 900  # of the host's time, for one call


class Board:
    """Any other attribute is a method of guest/surroundings.py."""

    def __init__(self, folder):
        self._folder = folder
        self._qemu = None
        subprocess.run(["cp", "--sparse=always", "disk.raw", "running.raw"], cwd=folder, check=True)

    def boot(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            port = ["-chardev", f"socket,id=test,fd={theirs.fileno()}"]
            self._qemu = subprocess.Popen(
                [*_QEMU.split(), *port, "-append", _KERNEL], cwd=self._folder, pass_fds=[theirs.fileno()]
            )
            ours.settimeout(_PATIENCE_S)
            self._port = ours.makefile("rw")
        self._port.readline()  # what is sent before it says that it listens is lost
        self.shell("systemctl is-system-running --wait")

    def cut_power(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._port.close()
            self._qemu = None

    def run(self, command, status=0):
        returned, output, errors = self.shell(command)
        assert returned == status, f"{command}\n{output}{errors}"
        return output

    def until(self, condition, seconds=60):
        """Returns how long it took, by the board's clock."""
        began = now = self.sleep(0)
        while not condition():
            assert now - began < seconds, self.run("journalctl --boot --unit ripelight --lines 40")
            now = self.sleep(0.1)
        return now - began

    def __getattr__(self, name):
        return partial(self._call, name)

    def _call(self, *call):
        print(json.dumps(call), file=self._port, flush=True)
        error, result = json.loads(self._port.readline())
        assert not error, error
        return result
