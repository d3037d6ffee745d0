from library.fees import late_fee
from library.util import cents2str


def reminder(member, book, loan, today):
    return (
        f"Dear {member.name},\n"
        f"{book.title} was due on {loan.due.isoformat()}.\n"
        f"You owe {cents2str(late_fee(loan, today))}."
    )


def welcome(member):
    return f"Welcome, {member.name}! You may borrow {member.limit()} books at a time."
