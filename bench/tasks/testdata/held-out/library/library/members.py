from dataclasses import dataclass

BORROWING_LIMITS = {"child": 4, "adult": 12, "teacher": 35}


@dataclass
class Member:
    name: str
    email: str
    category: str = "adult"

    def limit(self):
        return BORROWING_LIMITS[self.category]


def register(name, email, category="adult"):
    if "@" not in email:
        raise ValueError(f"not an email address: {email}")
    return Member(name.strip(), email.lower(), category)
