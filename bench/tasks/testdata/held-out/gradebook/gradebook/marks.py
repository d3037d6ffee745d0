from dataclasses import dataclass

WEIGHTS = {"homework": 1, "quiz": 2, "exam": 5}


@dataclass
class Mark:
    kind: str
    percent: float


def wavg(marks):
    """Return the average percentage, in which heavier kinds of work count for more."""
    total_weight = sum(WEIGHTS[mark.kind] for mark in marks)
    if total_weight == 0:
        return 0
    return sum(mark.percent * WEIGHTS[mark.kind] for mark in marks) / total_weight


def best(marks):
    return max(marks, key=lambda mark: mark.percent)
