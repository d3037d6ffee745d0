const ROOMS = [
  { id: "attic", seats: 4, hourlyRate: 12, equipment: ["whiteboard"] },
  { id: "garden", seats: 8, hourlyRate: 20, equipment: ["screen"] },
  { id: "hall", seats: 30, hourlyRate: 55, equipment: ["screen", "microphone"] },
];

function getRoom(id) {
  const room = ROOMS.find((candidate) => candidate.id === id);
  if (!room) throw new Error(`Unknown room: ${id}`);
  return room;
}

function roomsFor(people) {
  return ROOMS.filter((room) => room.seats >= people);
}

module.exports = { getRoom, roomsFor };
