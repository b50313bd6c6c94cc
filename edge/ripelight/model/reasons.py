"""Why a model doubts or refuses a spectrum: a stable code, and a sentence with the remedy."""

REASONS = {
    # Refusals
    "not_finite": "The spectrum has missing or impossible values. Take new references and scan again.",
    "no_signal": "The spectrum is flat: no light, or no fruit. Check the lamp and the fibre.",
    "no_source_edge": "The cube shows no edge of a lit spot, as under flood light. "
    "Light the fruit with the small disc, and keep twice its width in view.",
    "glint": "The skin mirrors the lamp into the camera. Turn the fruit a little, or cross polarisers.",
    "reversed": "The spectrum runs backwards. Check the order of the wavelengths.",
    "wrong_scale": "The spectrum is far brighter or darker than any in the calibration. "
    "Check the white reference, the exposure and the units.",
    "wrong_sample": "This is not the kind of sample that the model was made for. "
    "Check the fruit, its position and the model.",
    # Doubts
    "unlike_calibration": "The spectrum is unlike those of the calibration. "
    "Scan again; if that persists, validate the model on this fruit.",
    "other_instrument": "The model was not made on this instrument. Validate it here, or transfer it.",
    "temperature": "The fruit is warmer or colder than any in the calibration. Let it settle and scan again.",
    "no_temperature": "This model needs the fruit's temperature, and has none. Measure it, and enter it.",
    "scans_disagree": "The scans differ too much to be of one fruit. "
    "Scan one fruit again, or give each fruit a name of its own.",
    "white_changed": "The white reference is unlike the calibration's or the best so far, by enough to "
    "change this reading. Clean the standard and take a new white. After fitting another lamp, start a new "
    "chart for the white reference or, with a camera, validate the model.",
    "beyond_range": "The value lies outside the range of the calibration. Confirm it in the laboratory.",
    "ambiguous": "More than one class is plausible. Scan again, or inspect the fruit.",
    "no_skill": "In validation this model was no better than guessing. Train a better one.",
}
