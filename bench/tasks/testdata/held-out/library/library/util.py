def cents2str(cents):
    return f"${cents // 100}.{cents % 100:02d}"


def clean_isbn(text):
    return text.replace("-", "").replace(" ", "").upper()
