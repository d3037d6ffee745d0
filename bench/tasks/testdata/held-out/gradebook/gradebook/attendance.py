# A record has one entry for each lesson: "present", "late", "excused" or "absent".

CALL_HOME_AFTER = 6


def absences(record):
    return sum(1 for entry in record if entry in ("absent", "excused"))


def times_late(record):
    return record.count("late")


def should_call_home(record):
    return absences(record) >= CALL_HOME_AFTER
