const { priceOf } = require("./billing");
const { formatTime } = require("./time");

function confirmation(booking, isMember) {
  const when = `${booking.day} from ${formatTime(booking.start)} to ${formatTime(booking.end)}`;
  return `${booking.user}, you have the ${booking.room} on ${when}. Price: ${priceOf(booking, isMember)}.`;
}

function cancellation(booking) {
  return `${booking.user}, your booking ${booking.id} is cancelled.`;
}

module.exports = { confirmation, cancellation };
