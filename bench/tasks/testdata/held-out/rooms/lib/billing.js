const { getRoom } = require("./rooms");

const MEMBER_DISCOUNT = 0.25;

function priceOf(booking, isMember = false) {
  const hours = (booking.end - booking.start) / 60;
  const price = hours * getRoom(booking.room).hourlyRate;
  return isMember ? price * (1 - MEMBER_DISCOUNT) : price;
}

module.exports = { priceOf };
