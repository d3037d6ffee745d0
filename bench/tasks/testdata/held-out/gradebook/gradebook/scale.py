LETTERS = [(88, "A"), (76, "B"), (63, "C"), (52, "D")]


def letter_for(percent):
    for lowest, letter in LETTERS:
        if percent >= lowest:
            return letter
    return "F"


def passed(percent):
    return letter_for(percent) != "F"
