"""What has been deployed, as the data folder keeps it: a slot for each target of each product."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.model.runtime import Model
from ripelight.model.target_names import target_key
from ripelight.products.orders import Deployment

Configured = Mapping[str, Sequence[Model]]  # by product


class Slot(msgspec.Struct, frozen=True):
    last: Deployment
    over: list[str] = []  # the digests of the configured models that it replaces
    bundles: list[str] = []  # the last one runs, and the others are its way back
    spelling: str = ""  # of the target, in the model that they replace; rules and specifications use it

    def stands_over(self, configured: Sequence[Model]) -> bool:
        return self.over == [model.digest for model in with_target(configured, self.last.target)]


def with_target(models: Sequence[Model], target: str) -> list[Model]:
    return [model for model in models if target_key(model.bundle.target) == target_key(target)]


class SlotFolder:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "models"
        self._index = self._folder / "deployed.json"

    def file(self, digest: str) -> Path:
        return self._folder / f"{digest}.rlm"

    def load(self, digest: str) -> Model:
        try:
            return Model.load(self.file(digest))
        except InputError as error:
            raise InputError(f"{error}. Remove that file to go back to the model before it") from error

    def save(self, digest: str, content: bytes) -> None:
        self._folder.mkdir(exist_ok=True)
        with replacing(self.file(digest)) as scratch:
            scratch.write_bytes(content)

    def read(self) -> dict[str, Slot]:
        """Without the bundles whose files have been removed."""
        path = self._index
        try:
            slots = msgspec.json.decode(path.read_bytes(), type=dict[str, Slot]) if path.exists() else {}
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: damaged ({error}); remove it to run the configured models") from error
        return {
            slot.last.key: replace(slot, bundles=[each for each in slot.bundles if self.file(each).exists()])
            for slot in sorted(slots.values(), key=lambda slot: slot.last.counter)
        }

    def write(self, slots: dict[str, Slot]) -> None:
        self._folder.mkdir(exist_ok=True)
        with replacing(self._index) as scratch:
            scratch.write_bytes(msgspec.json.encode(slots))
        needed = {digest for slot in slots.values() for digest in slot.bundles}
        for path in self._folder.glob("*.rlm"):
            if path.stem not in needed:
                path.unlink()


def rehomed(slots: dict[str, Slot], configured: Configured) -> dict[str, Slot]:
    """When a product is given a name, or another, its deployments follow the files that they replace."""
    moved = dict(slots)
    for key, slot in slots.items():
        if slot.last.product in configured or not slot.bundles or not (slot.over or len(configured) == 1):
            continue
        homes = [name for name, models in configured.items() if slot.stands_over(models)]
        if len(homes) == 1 and (last := replace(slot.last, product=homes[0])).key not in moved:
            moved[last.key] = replace(moved.pop(key), last=last)
    return moved


def not_overruled(slots: dict[str, Slot], configured: Configured) -> dict[str, Slot]:
    """A configured file that changed after a deployment is the later word, and overrules it."""
    return {
        key: Slot(slot.last)
        if slot.last.product in configured and not slot.stands_over(configured[slot.last.product])
        else slot
        for key, slot in slots.items()
    }
