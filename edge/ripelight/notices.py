"""Everything that the device says: each code, with its sentence and remedy.

Codes are stored and published, so they never change. Each has its Chinese in screen/static/zh.json.
"""

from enum import Enum, unique

import msgspec


@unique
class Code(Enum):
    """A member's name is the code, and its value the sentence. `Code[name]` finds a stored one."""

    # A model refuses a spectrum
    not_finite = "The spectrum has missing or impossible values. Take new references and scan again."
    no_signal = "The spectrum is flat: no light, or no fruit. Check the lamp and the fibre."
    no_source_edge = (
        "The cube shows no edge of a lit spot, as under flood light. Light the fruit with the small disc, "
        "and keep twice its width in view."
    )
    glint = "The skin mirrors the lamp into the camera. Turn the fruit a little, or cross polarisers."
    reversed = "The spectrum runs backwards. Check the order of the wavelengths."
    wrong_scale = (
        "The spectrum is far brighter or darker than any in the calibration. Check the white reference, the "
        "exposure and the units."
    )
    wrong_sample = (
        "This is not the kind of sample that the model was made for. Check the fruit, its position and the "
        "model."
    )

    # A model doubts a reading
    unlike_calibration = (
        "The spectrum is unlike those of the calibration. Scan again; if that persists, validate the model "
        "on this fruit."
    )
    other_instrument = "The model was not made on this instrument. Validate it here, or transfer it."
    temperature = "The fruit is warmer or colder than any in the calibration. Let it settle and scan again."
    no_temperature = "This model needs the fruit's temperature, and has none. Measure it, and enter it."
    scans_disagree = (
        "The scans differ too much to be of one fruit. Scan one fruit again, or give each fruit a name of "
        "its own."
    )
    white_changed = (
        "The white reference is unlike the calibration's or the best so far, by enough to change this "
        "reading. Clean the standard and take a new white. After fitting another lamp, start a new chart for "
        "the white reference or, with a camera, validate the model."
    )
    beyond_range = "The value lies outside the range of the calibration. Confirm it in the laboratory."
    ambiguous = "More than one class is plausible. Scan again, or inspect the fruit."
    no_skill = "In validation this model was no better than guessing. Train a better one."

    # Which models run
    no_model = "No model is loaded. The scan is kept for a calibration."
    no_such_product = "This device has no product called {product}. Choose another, or start a new lot."
    model_refused = "A new model was refused, and the old one runs on: {cause}."

    # No usable spectrum could be taken
    spectrometer_missing = "No spectrometer was found. Check its USB cable."
    spectrometer_failed = (
        "The spectrometer does not answer properly. If this lasts, unplug it and plug it in again."
    )
    spectrometer_denied = "The spectrometer may not be opened. Install the udev rule; replug it."
    spectrometer_driver = (
        "The spectrometer's driver cannot be loaded. Install the system package libusb-1.0-0, "
        "then install Ripelight again."
    )
    spectrometer_warm = (
        "The detector is at {celsius:.0f} °C, not {aim:.0f}, so its readings are noisier. If this lasts some "
        "minutes, check the cooler's own power supply and its fan."
    )
    exposure_impossible = (
        "This spectrometer cannot expose for {milliseconds:g} ms. Use another model or another "
        "scan.integration_ms."
    )
    dark_expired = "The dark reference is missing or too old. Take a new one."
    white_expired = "The white reference is missing or too old. Take a new one."
    not_dark = "That was not dark. Cover the optics and try again."
    not_white = (
        "That was not the white standard. Put it in place, clean, and try again. After fitting another lamp "
        "or standard, start a new chart for the white reference on the screen."
    )
    white_saturated = (
        "The white standard saturates the detector. Check that it is in place; if it is, shorten the "
        "exposure or use a denser standard."
    )
    white_dim = (
        "Too little light came from the white standard. Check that it is in place and that the lamp works."
    )
    saturated = "The detector is saturated. Place the fruit so that no light passes it, and try again."
    daylight = (
        "Light is leaking in. Seat the probe firmly on the fruit, or shade it. If this lasts, take new "
        "references."
    )
    no_fruit = "There is no fruit in front of the probe. Seat the probe on the fruit and try again."
    no_light = "No light reached the detector. Check the lamp and the fibre."
    brighter_than_white = "The sample is brighter than the white reference. Take a new white reference."
    lamp_cut = (
        "The lamp reached its longest on-time during the scan. Try again; if this recurs, raise "
        "lamp.longest_on_s."
    )
    lamp_fading = "The lamp gives {percent:.0f}% of its light. Clean the optics, or replace the lamp soon."
    earlier_whites_dim = (
        "The earlier white references had only {percent:.0f}% of this one's light. Unless the lamp is new, "
        "the standard was soiled, and the readings before now may be wrong. Scan those fruit again."
    )
    lamp_weak = (
        "The white reference has only {percent:.0f}% of its light. Clean the optics and the standard, or "
        "replace the lamp. After fitting another, start a new chart for the white reference."
    )

    # The probe and the press-bench
    wait_spectrometer = "Waiting for the spectrometer."
    wait_lamp = "The lamp is warming up: {seconds:.0f} s to go."
    light_lamp = "The lamp is off. Press to light it."
    take_dark = "Dark reference: cover the optics with the cap, then press."
    take_white = "White reference: put the clean white standard in place, then press."
    probe_first = "Seat the probe on the next fruit, then press."
    probe_next = "Point {point} of {points}: move the probe on round the fruit, then press."
    bench_first = "Place the next fruit, then press."
    bench_next = "Side {point} of {points}: turn the fruit by {degrees:.0f} degrees, then press."
    retake = "Point {point} of {points} was refused. Put that right, then press to take it again."
    finish_fruit = "Point {point} of {points}: finish this fruit or give it up. Your request waits for it."
    other_code = (
        "The code {name} came in mid-fruit. Read it again to give this fruit up, or read the code before it "
        "to go on."
    )
    extra_press = "The first point was one press too many on the last fruit, and is left out. Take one more."
    check_sample = "Put the check sample in place, then press."
    incomplete = "The fruit was given up before all its points were scanned. Scan it again from the start."

    # The belt's prompts
    belt_grading = "Grading."
    belt_stopped = "The belt is stopped."
    belt_warming = "The lamp is warming up: {seconds:.0f} s to go. Fruit is held back."
    belt_references = "New references are due. Leave a gap on the belt."
    belt_dark_due = "A new dark reference is due. Stop the belt; the lamp will then warm up again."
    belt_white_due = "A new white reference is due. Stop the belt, insert the standard and press Scan."
    belt_check_clear = "Let the belt run empty for the check sample."
    belt_check_sample = "Put the check sample on the belt."
    belt_lot_waits = "The lot changes once the fruit past the sensor has gone its way."

    # The belt's alarms
    lamp_dead = "No light reaches the detector. Check the lamp, the shutter and the fibre."
    lamp_rested = "The lamp reached its longest on-time and was switched off. Press Scan to light it again."
    gate_overran = (
        "A gate stayed open too long and may have taken the next fruit. Run the last fruit in each lane "
        "again, and stop other programs on this computer."
    )
    belt_halted = (
        "The belt has stopped. Clear any jam and start it again. The fruit that stood on it takes the "
        "fail-safe lane: run that again."
    )
    sensor_blocked = "The photo-sensor stays covered. Clean it, or clear the belt."
    sensor_silent = "Fruit passes ungraded, because the photo-sensor does not see it. Check the sensor."
    motion_silent = "Fruit passes but the belt seems to stand. Check the encoder or the running contact."
    belt_slipping = (
        "The belt slips: fruit reaches the beam after {measured:.0f} mm, not {expected:.0f}. Fruit that "
        "could miss its gate takes the fail-safe lane. Check the encoder's wheel or the belt's speed, and "
        "then belt.beam_mm."
    )

    # Why one fruit took the fail-safe lane
    touching = "Two fruit touched, or one was too long. Space the fruit out and run them again."
    too_short = "The object was too short for a fruit. Run it again if it is one."
    position_lost = "The belt stopped or slipped, and the fruit's place was lost. Run it again."
    too_few_frames = "Too little of the fruit was seen. Run it again; if this recurs, slow the belt."
    late = "The verdict came too late for the gate. Run it again; if this recurs, slow the belt."
    plc_away = "The PLC was not connected. Run the fruit again."
    plc_late = "The PLC did not get the verdict in time. Run the fruit again; if this recurs, check the PLC."
    station_stopped = "The station was stopped with this fruit on the belt. Run it again."

    # The hyperspectral bench
    bench_waiting = "Save a cube in {folder}."
    bench_reading = "Reading {name}."
    cube_folder = "The folder of cubes cannot be read. Check cubes.folder and the network share."
    cube_unusable = "Cubes left ungraded: {count:.0f}. {cause}. Put that right, or remove the cube."
    cube_no_fruit = "No fruit was found in the cube. Use a dark tray, and check the lamps."
    cube_saturated = "The camera is saturated on this fruit. Shorten its exposure, and take new references."

    # Serial devices and the thermometer
    barcode_disconnected = "The barcode reader on {port} is not connected. Check its cable."
    gps_disconnected = "The GPS on {port} is not connected. Check its cable."
    plc_disconnected = "The PLC on {port} is not connected. Check its cable."
    plc_silent = "The PLC sends no heartbeat to {address}, so fruit is held back. Check it and its cable."
    plc_no_address = "The PLC cannot connect to {address}. Check the network cable and belt.modbus.listen."
    thermometer_failed = "The temperature sensor {sensor} gives no reading. Check its wires."

    # How the check sample did
    check_passed = "Check passed: the sample reads as before."
    check_failed = (
        "Check failed: the sample reads differently than before ({name}). Clean the optics, take new "
        "references and scan it again, or end the check."
    )
    check_refused = "Check failed: the scan was refused, and nothing is stored. Scan the sample again."
    check_baseline = "Check stored. It cannot pass or fail until {need} checks agree ({have} so far)."
    check_disagrees = (
        "Check failed: it disagrees with the first checks, so it sets no limits. Place the sample with care "
        "and scan it again. If this lasts, choose a steadier sample and start a new chart."
    )

    # Drift
    sample_drift = (
        "The check sample reads differently than before ({name}). Clean the optics, take new references and "
        "scan it again. If this lasts, validate the model before you trust it."
    )
    white_drift = (
        "The white reference has moved by {percent:+.0f}%. Clean the optics and the standard, and take it "
        "again. After fitting a new lamp, start a new chart."
    )
    doubt_drift = (
        "{percent:.0f}% of the latest readings of {model} are uncertain. Take new references and scan the "
        "check sample. If that is in order, the fruit has changed: validate the model."
    )

    # The store
    disk_low = (
        "The disk will be full after about {hours:.0f} more hours of scanning ({free_mb:.0f} MB free). Make "
        "room, or set a retention rule."
    )
    disk_nearly_full = "The disk is nearly full ({free_mb:.0f} MB free). Make room, or grading will stop."
    disk_full = "The disk is full ({free_mb:.0f} MB free), so grading has stopped. Make room on it."
    cannot_store = "Results cannot be stored, so grading has stopped. Check the disk."
    database_damaged = (
        "The database is damaged, so grading has stopped. Stop Ripelight, run `ripelight repair`, and start "
        "it again."
    )
    database_repaired = (
        "The database was damaged and has been repaired, but readings may be missing. The damaged files are "
        "in {folder}. Move that folder away to end this alarm."
    )
    store_behind = "The disk is too slow for the results, so grading waits for it."
    record_lost = "{count} fruit could not be stored. The log has the cause."

    # The broker
    broker_down = "The broker cannot be reached: {cause}. Readings wait on the device until it can."
    broker_refuses = (
        "The broker refuses readings ({cause}). They wait on the device. Check the broker's access rules."
    )
    broker_quota = (
        "The broker takes no readings, because a quota is used up. They wait on the device. Check the "
        "broker's limits, or its plan."
    )
    status_quota = "The broker takes no health report ({cause}). Check its limits, or its plan."
    status_refused = "The broker refuses the health report ({cause}). Check its access rules."
    order_refused = "A deployment was ignored, because {cause}."
    message_too_large = (
        "A reading of {size} bytes is more than the broker takes. It waits on the device. Raise the broker's "
        "limit, and mqtt.max_kb."
    )
    spectra_too_large = (
        "A fruit's spectra ({size} bytes) are more than the broker takes, so its reading went without them. "
        "They stay on the device. Raise the broker's limit, and mqtt.max_kb."
    )

    # A lot or a laboratory value is turned down
    not_a_class = "{value} is not a class of {target}. Give one of these: {classes}."
    wrong_unit = "Give {target} in {unit}."
    impossible_value = "{value} cannot be right for {target}, which lies between {low} and {high}."
    two_readings = "{value} can be read two ways. Use a decimal point, and no other separator."
    not_a_target = "A laboratory value cannot be called {target}. Name what was measured, such as brix."
    no_lab_value = "Enter a value. The one that is stored was left as it is."
    several_fruit = "{count:.0f} fruit are called {name}. Pick the one that is meant from the history."
    no_such_lot = "There is no such lot."
    lot_needs_name = "A lot needs a name."
    other_product = "That lot is of {other}, not {product}."

    # The screen turns a request down
    not_admitted = "This page needs the device's link. Scan its QR code, or run `ripelight link` on it."
    not_done = "That was not done: {cause}."
    no_spectra = "There is no usable spectrum to download."
    device_busy = "The device is busy. Try again in a moment."
    no_such_fruit = "No stored fruit is called {name}. Pick it from the history, or check its name."
    not_a_number = "{value} is not a number, which {target} must be."


class Notice(msgspec.Struct, frozen=True):
    """Something said to the operator."""

    code: str  # not a Code, since a collector also hears from newer devices
    text: str
    values: dict[str, str | float] = {}  # what was filled into the sentence


def notice(code: Code, **values: str | float) -> Notice:
    return Notice(code.name, code.value.format(**values), values)
