from dataclasses import dataclass


@dataclass
class Hive:
    name: str
    frames: int
    has_queen: bool = True


class Yard:
    """The hives that stand on one site."""

    def __init__(self):
        self.hives = {}

    def place(self, hive):
        self.hives[hive.name] = hive

    def names(self):
        return sorted(self.hives)

    def strongest(self):
        return max(self.hives.values(), key=lambda hive: hive.frames)
