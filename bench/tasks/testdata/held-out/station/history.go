package station

const historySize = 288

// A History keeps the latest readings of each sensor.
type History struct {
	readings map[string][]Reading
}

// NewHistory returns an empty history.
func NewHistory() *History {
	return &History{readings: map[string][]Reading{}}
}

// Record keeps a reading, and drops the sensor's oldest one if there are too many.
func (h *History) Record(r Reading) {
	kept := append(h.readings[r.Sensor], r)
	if len(kept) > historySize {
		kept = kept[1:]
	}
	h.readings[r.Sensor] = kept
}

// Of returns a sensor's readings, oldest first.
func (h *History) Of(sensor string) []Reading {
	return h.readings[sensor]
}

// Latest returns a sensor's newest reading, if it has any.
func (h *History) Latest(sensor string) (Reading, bool) {
	kept := h.readings[sensor]
	if len(kept) == 0 {
		return Reading{}, false
	}
	return kept[len(kept)-1], true
}
