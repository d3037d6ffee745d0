from dataclasses import dataclass


@dataclass
class Book:
    isbn: str
    title: str
    author: str
    year: int


class Catalog:
    def __init__(self):
        self.books = {}

    def add(self, book):
        self.books[book.isbn] = book

    def get(self, isbn):
        return self.books.get(isbn)

    def by_author(self, author):
        found = [book for book in self.books.values() if book.author == author]
        return sorted(found, key=lambda book: book.year)
