from dataclasses import dataclass
from datetime import date, timedelta

LOAN_DAYS = 21
MAX_RENEWALS = 2


@dataclass
class Loan:
    isbn: str
    email: str
    due: date
    renewals: int = 0


def lend(book, member, current_loans, today):
    held = [loan for loan in current_loans if loan.email == member.email]
    if len(held) >= member.limit():
        raise PermissionError(f"{member.name} has too many books")
    return Loan(book.isbn, member.email, today + timedelta(days=LOAN_DAYS))


def renew(loan):
    if loan.renewals >= MAX_RENEWALS:
        raise PermissionError("this loan cannot be renewed again")
    loan.renewals += 1
    loan.due += timedelta(days=LOAN_DAYS)
