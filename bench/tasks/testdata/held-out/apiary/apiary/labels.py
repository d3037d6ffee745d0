from apiary.harvest import JAR_GRAMS


def batch_code(hive, year):
    return f"{hive.name[:3].upper()}-{year}"


def jar_label(hive, year):
    return f"Local honey, {JAR_GRAMS} g, batch {batch_code(hive, year)}"
