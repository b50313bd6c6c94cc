"""One target's visits from a database, for `harvest`."""

from ripelight.errors import InputError, unknown_name
from ripelight.lots.lab_values import meaning
from ripelight_tools.office.harvest.blocks import blocks
from ripelight_tools.office.harvest.stored import by_lot_names
from ripelight_tools.office.harvest.visit import Visit
from ripelight_tools.office.source import Source


def stored_visits(source: Source, target: str) -> tuple[dict[str, list[Visit]], list[str]]:
    """Each block's visits, and warnings."""
    with source.reading() as db:
        deliveries = source.ledger.read(db, patiently=True)
        samples = source.samples.read(db, deliveries, source.outlines())
    if not samples:
        raise InputError(f"{source.name}: no lot with a block has a number yet")
    known = {sample.measure.target for sample in samples}
    wanted = {name for name in known if meaning(name) == meaning(target)}
    if not (own := [sample for sample in samples if sample.measure.target in wanted]):
        raise InputError(f"{source.name}: {unknown_name('target', target, sorted(known))}")
    real = [sample for sample in own if not sample.measure.simulated]
    if len(units := {sample.measure.unit for sample in real or own} - {""}) > 1:
        raise InputError(
            f"{source.name}: {target} is in {' and '.join(sorted(units))}; see each in the office"
        )
    said = {
        "These values are simulated.": not real,
        "Left out the simulated lots, as there are real ones.": 0 < len(real) < len(own),
        "No lot has a block, so the lots' names stand for blocks.": by_lot_names(
            deliveries, source.outlines()
        ),
    }
    found = {name: block.visits for name, block in blocks(real or own).items()}
    return found, [warning for warning, holds in said.items() if holds]
