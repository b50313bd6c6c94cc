"""Which models each product has: its configured files, and the bundles deployed over them.

A change, be it a deployment or a new file, is loaded and checked on a thread of its own, waits for the
scan loop to take it between two fruit, and is then noted in the data folder.
"""

import logging
import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.model.runtime import Model
from ripelight.model.target_names import target_key, unit_in_name
from ripelight.notices import Code, notice
from ripelight.products.orders import Deployment, DeploymentState, Order, check_addressed
from ripelight.products.slots import Slot, SlotFolder, not_overruled, rehomed, with_target

log = logging.getLogger(__name__)

_WATCH_S = 1.0
_HISTORY = 5  # deployed bundles kept for each target


def _respelt(model: Model, target: str) -> Model:
    if target in ("", model.bundle.target):
        return model
    return replace(model, bundle=msgspec.structs.replace(model.bundle, target=target))


def _signature(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


class ModelUpdater:
    """A daemon opens it only while it holds the data folder's lock."""

    def __init__(self, data_dir: Path, paths: Mapping[str, Sequence[Path]], alarms: Alarms) -> None:
        """`paths` are each product's configured files."""
        self._folder, self._paths, self._alarms = SlotFolder(data_dir), paths, alarms
        self._seen = {name: [_signature(path) for path in files] for name, files in paths.items()}
        self._configured = {name: [Model.load(path) for path in files] for name, files in paths.items()}
        self._slots = self._folder.read()
        current = not_overruled(rehomed(self._slots, self._configured), self._configured)
        if current != self._slots:
            self._write(current)
        self.deployments = {key: slot.last for key, slot in self._slots.items()}
        self.models: dict[str, list[Model]] = {name: [] for name in paths}  # as each product has them now
        self.models = {name: self._to_run(name, self._configured[name], self._slots) for name in paths}
        self._staged: tuple[str, list[Model], Future[None]] | None = None
        self._offers: queue.SimpleQueue[tuple[Order, bytes] | None] = queue.SimpleQueue()
        self._noting = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="models", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A change that has not run yet is dropped. It comes again at the next start."""
        self._closed = True
        self._offers.put(None)
        if staged := self._staged:
            staged[-1].cancel()
        self._thread.join()

    def apply(self, swap: Callable[[str, list[Model]], None]) -> None:
        """For the scan loop, between two fruit. `swap` takes a product's models, or raises InputError."""
        if (staged := self._staged) is None:
            return
        self._staged = None
        product, models, outcome = staged
        try:
            swap(product, models)
            self.models = {**self.models, product: models}
            outcome.set_result(None)
        except InputError as error:
            outcome.set_exception(error)
        except Exception:  # the old models still work
            log.exception("A change of model failed")
            outcome.set_exception(InputError("it could not be put to work; the log has the cause"))
        finally:
            outcome.cancel()  # however this ends, the thread that waits for it is let go

    def is_new(self, order: Order) -> bool:
        """An order that names no product must be newer than any for its target, as it may be an old one."""
        product, target = self._product_of(order), target_key(order.target)
        return all(
            order.counter > last.counter
            for last in self.deployments.values()
            if target_key(last.target) == target and product in ("", last.product)
        )

    def announce(self, order: Order) -> None:
        """Note that a genuine, new order is on its way."""
        self._note_progress(self._progress(order, "receiving"))

    def offer(self, order: Order, content: bytes) -> None:
        self._offers.put((order, content))

    def way_back(self, product: str) -> str:
        """What to add to an error in a product's models, if some of them were deployed."""
        digests = [s.bundles[-1] for s in self._slots.values() if s.bundles and s.last.product == product]
        if not digests:
            return ""
        files = " or ".join(str(self._folder.file(digest)) for digest in digests)
        return f". If a deployed bundle is the cause, remove {files} to go back to the model before it"

    def _product_of(self, order: Order) -> str:
        return order.product or (next(iter(self._paths)) if len(self._paths) == 1 else "")

    def _progress(self, order: Order, state: DeploymentState, reason: str = "") -> Deployment:
        return Deployment(
            product=self._product_of(order),
            target=order.target,
            counter=order.counter,
            bundle=order.bundle,
            state=state,
            reason=reason,
        )

    def _write(self, slots: dict[str, Slot]) -> None:
        self._slots = slots
        self._folder.write(slots)

    def _to_run(
        self, product: str, configured: list[Model], slots: dict[str, Slot], *fresh: Model
    ) -> list[Model]:
        loaded = {model.digest: model for model in (*self.models[product], *fresh)}
        deployed = {
            target_key(slot.last.target): _respelt(
                loaded.get(slot.bundles[-1]) or self._folder.load(slot.bundles[-1]), slot.spelling
            )
            for slot in slots.values()
            if slot.bundles and slot.last.product == product
        }
        in_place = [deployed.pop(target_key(model.bundle.target), model) for model in configured]
        return in_place + list(deployed.values())

    def _run(self) -> None:
        while not self._closed:
            try:
                try:
                    if offer := self._offers.get(timeout=_WATCH_S):
                        self._deploy(*offer)
                except queue.Empty:
                    for product in self._paths:
                        self._watch_files(product)
            except CancelledError:
                return
            except Exception as error:  # most likely the disk; later changes must still be taken
                log.exception("A change of model failed")
                self._alarms.set(notice(Code.model_refused, cause=str(error)))

    def _stage(self, product: str, models: list[Model]) -> None:
        """Wait until the scan loop has taken these models. Raises InputError if it cannot."""
        if [model.digest for model in models] != [model.digest for model in self.models[product]]:
            outcome: Future[None] = Future()
            self._staged = product, models, outcome
            if self._closed:
                outcome.cancel()
            outcome.result()
            listed = ", ".join(f"{m.bundle.name} ({m.digest})" for m in models) or "no model"
            log.info("Now running%s: %s", product and f" for {product}", listed)
        self._alarms.clear(Code.model_refused)

    def _watch_files(self, product: str) -> None:
        for at, path in enumerate(self._paths[product]):
            if (signature := _signature(path)) in (None, self._seen[product][at]):
                continue
            self._seen[product][at] = signature
            try:
                old, model = self._configured[product], Model.load(path)
                _check_successor(old[at], model)
                configured = {**self._configured, product: [*old[:at], model, *old[at + 1 :]]}
                slots = not_overruled(self._slots, configured)
                self._stage(product, self._to_run(product, configured[product], slots))
            except InputError as error:  # also a file that is still being copied: it will change again
                self._alarms.set(notice(Code.model_refused, cause=str(error)))
                continue
            self._configured = configured
            if slots:
                self._write(slots)

    def _deploy(self, order: Order, content: bytes) -> None:
        outcome = self._progress(order, "withdrawn" if order.withdraw else "running")
        key, product = outcome.key, outcome.product
        slot = self._slots.get(key) or Slot(outcome)
        try:
            check_addressed(product, list(self._paths))
            configured, running = self._configured[product], with_target(self.models[product], order.target)
            bundles = [digest for digest in slot.bundles if digest != order.bundle]
            fresh = []
            if not order.withdraw:
                fresh = [self._save_bundle(order, content, running)]
                bundles = [*bundles, order.bundle][-_HISTORY:]
            over = [model.digest for model in with_target(configured, order.target)]
            changed = Slot(outcome, over, bundles, running[0].bundle.target if running else order.target)
            models = self._to_run(product, configured, {**self._slots, key: changed}, *fresh)
            if order.withdraw and order.bundle in (model.digest for model in models):
                raise InputError(
                    "it is the device's configured file, so there is no earlier model to go back to"
                )
            self._note_progress(self._progress(order, "staged"))
            self._stage(product, models)
        except (InputError, OSError) as error:
            changed = msgspec.structs.replace(slot, last=self._progress(order, "refused", str(error)))
            self._alarms.set(notice(Code.model_refused, cause=str(error)))
        try:
            self._write({**self._slots, key: changed})
        finally:
            self._note_progress(changed.last)

    def _save_bundle(self, order: Order, content: bytes, running: list[Model]) -> Model:
        model = Model.from_bytes(content, "the deployed bundle")
        if (model.digest, model.bundle.target) != (order.bundle, order.target):
            raise InputError("the bundle is not the one that its order names")
        if not model.bundle.validation.skilled:
            raise InputError("in validation it was no better than guessing")
        if len(running) > 1:
            raise InputError(f"more than one of the device's models has the target {order.target!r}")
        for old in running:
            _check_successor(old, model)
        self._folder.save(model.digest, content)
        return model

    def _note_progress(self, progress: Deployment) -> None:
        with self._noting:
            last = self.deployments.get(key := progress.key)
            if last is None or progress.counter >= last.counter:
                self.deployments = {**self.deployments, key: progress}


def _check_successor(old: Model, new: Model) -> None:
    """Grading rules and specifications were written for the old model's answers."""

    def answers(model: Model) -> str:
        bundle = model.bundle
        kind = "a residue screen" if bundle.screen else f"one of {sorted(bundle.classes)}"
        return kind if bundle.classes else "a number"

    units = [model.bundle.unit or unit_in_name(model.bundle.target) for model in (old, new)]
    if not with_target([old], new.bundle.target) or answers(old) != answers(new):
        raise InputError(
            f"{new.bundle.name} gives {new.bundle.target} as {answers(new)}, "
            f"but {old.bundle.name} gives {old.bundle.target} as {answers(old)}"
        )
    if all(units) and units[0].casefold() != units[1].casefold():
        raise InputError(f"{new.bundle.name} is in {units[1]}, but {old.bundle.name} is in {units[0]}")
