from gradebook.attendance import absences
from gradebook.marks import wavg
from gradebook.scale import letter_for


def heading(student):
    return f"{student.last_name}, {student.first_name} (no. {student.number})"


def report_card(student, marks, record):
    percent = wavg(marks)
    lines = [
        heading(student),
        f"Grade: {letter_for(percent)} ({percent:.0f}%)",
        f"Absences: {absences(record)}",
    ]
    return "\n".join(lines)
