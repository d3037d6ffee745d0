package carpark

import "errors"

const clearanceCm = 195

var (
	ErrFull    = errors.New("the car park is full")
	ErrTooTall = errors.New("the vehicle is too tall")
)

// Admit lets a vehicle in, or says why the barrier stays down.
func Admit(l *Lot, v Vehicle) error {
	if v.HeightCm > clearanceCm {
		return ErrTooTall
	}
	if len(l.parked) >= l.Cap {
		return ErrFull
	}
	l.parked[NormalPlate(v.Plate)] = v
	return nil
}
