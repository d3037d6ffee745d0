const { withinOpeningHours } = require("./hours");
const { getRoom } = require("./rooms");
const { overlaps } = require("./time");

class Calendar {
  constructor() {
    this.bookings = [];
    this.nextId = 1;
  }

  book({ room, user, day, start, end }) {
    getRoom(room);
    if (!withinOpeningHours({ start, end })) throw new Error("The office is closed then");
    if (this.onDay(day).some((other) => other.room === room && overlaps(other, { start, end }))) {
      throw new Error("The room is taken");
    }
    const booking = { id: this.nextId++, room, user, day, start, end };
    this.bookings.push(booking);
    return booking;
  }

  cancel(id) {
    this.bookings = this.bookings.filter((booking) => booking.id !== id);
  }

  onDay(day) {
    return this.bookings.filter((booking) => booking.day === day);
  }
}

module.exports = { Calendar };
