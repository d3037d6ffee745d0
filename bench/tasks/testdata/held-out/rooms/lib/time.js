// Times are minutes since midnight.

function parseTime(text) {
  const [hours, minutes] = text.split(":").map(Number);
  return hours * 60 + minutes;
}

function formatTime(time) {
  const minutes = String(time % 60).padStart(2, "0");
  return `${Math.floor(time / 60)}:${minutes}`;
}

function overlaps(a, b) {
  return a.start < b.end && b.start < a.end;
}

module.exports = { parseTime, formatTime, overlaps };
