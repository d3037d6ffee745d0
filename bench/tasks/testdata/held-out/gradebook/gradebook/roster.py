from dataclasses import dataclass


@dataclass
class Student:
    number: int
    first_name: str
    last_name: str


class Roster:
    def __init__(self):
        self.students = {}

    def enroll(self, first_name, last_name):
        number = max(self.students, default=0) + 1
        self.students[number] = Student(number, first_name, last_name)
        return self.students[number]

    def find(self, number):
        return self.students[number]

    def alphabetical(self):
        return sorted(self.students.values(), key=lambda s: (s.last_name, s.first_name))
