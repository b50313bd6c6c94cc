"""What the store can tell the operator."""

REASONS = {
    "no_model": "No model is loaded. The scan is kept for a calibration.",
    "disk_low": (
        "The disk will be full after about {hours:.0f} more hours of scanning ({free_mb:.0f} MB free). "
        "Make room, or set a retention rule."
    ),
    "disk_nearly_full": "The disk is nearly full ({free_mb:.0f} MB free). Make room, or grading will stop.",
    "disk_full": "The disk is full ({free_mb:.0f} MB free), so grading has stopped. Make room on it.",
    "cannot_store": "Results cannot be stored ({cause}), so grading has stopped. Check the disk.",
    "database_damaged": (
        "The database is damaged, so grading has stopped. Stop Ripelight, run `ripelight repair`, and start "
        "it again."
    ),
    "database_repaired": (
        "The database was damaged and has been repaired, but readings may be missing. The damaged files are "
        "in {folder}. Move that folder away to end this alarm."
    ),
    "store_behind": "The disk is too slow for the results, so grading waits for it.",
    "model_refused": "A new model was refused, and the old one runs on: {cause}.",
    "record_lost": "{count} fruit could not be stored. The log has the cause.",
}
