def cheque_stub(serial, employee, pence):
    """Return the line that is printed on the stub of a paper cheque."""
    return f"{serial:06d} PAY {employee.name.upper()} {pence // 100}-{pence % 100:02d}"
