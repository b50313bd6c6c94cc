"""What the belt station tells the operator."""

from ripelight.alarms import Notice, notice

BELT_NOTICES = {
    # Prompts
    "belt_grading": "Grading.",
    "belt_stopped": "The belt is stopped.",
    "belt_warming": "The lamp is warming up: {seconds:.0f} s to go. Fruit is held back.",
    "belt_references": "New references are due. Leave a gap on the belt.",
    "belt_dark_due": "A new dark reference is due. Stop the belt; the lamp will then warm up again.",
    "belt_white_due": "A new white reference is due. Stop the belt, insert the standard and press Scan.",
    "belt_check_clear": "Let the belt run empty for the check sample.",
    "belt_check_sample": "Put the check sample on the belt.",
    "belt_lot_waits": "The lot changes once the fruit past the sensor has gone its way.",
    # Alarms
    "lamp_dead": "No light reaches the detector. Check the lamp, the shutter and the fibre.",
    "lamp_rested": "The lamp reached its longest on-time and was switched off. Press Scan to light it again.",
    "gate_overran": "A gate stayed open too long and may have taken the next fruit. Run the last fruit in "
    "each lane again, and stop other programs on this computer.",
    "sensor_blocked": "The photo-sensor stays covered. Clean it, or clear the belt.",
    "sensor_silent": "Fruit passes ungraded, because the photo-sensor does not see it. Check the sensor.",
    "motion_silent": "Fruit passes but the belt seems to stand. Check the encoder or the running contact.",
    "belt_slipping": "The belt slips: fruit reaches the beam after {measured:.0f} mm, not {expected:.0f}. "
    "Fruit that could miss its gate takes the fail-safe lane. Check the encoder's wheel or the belt's speed, "
    "and then belt.beam_mm.",
    # Why one fruit took the fail-safe lane
    "touching": "Two fruit touched, or one was too long. Space the fruit out and run them again.",
    "too_short": "The object was too short for a fruit. Run it again if it is one.",
    "position_lost": "The belt stopped or slipped, and the fruit's place was lost. Run it again.",
    "too_few_frames": "Too little of the fruit was seen. Run it again; if this recurs, slow the belt.",
    "late": "The verdict came too late for the gate. Run it again; if this recurs, slow the belt.",
    "plc_away": "The PLC was not connected. Run the fruit again.",
    "station_stopped": "The station was stopped with this fruit on the belt. Run it again.",
}


def belt_notice(code: str, **values: str | float) -> Notice:
    return notice(BELT_NOTICES, code, **values)
