def rows(students, desks_per_row):
    """Split the students into rows, from the front of the room to the back."""
    return [students[i : i + desks_per_row] for i in range(0, len(students), desks_per_row)]


def rotate(plan):
    """Move the front row to the back."""
    return plan[1:] + plan[:1]
