package carpark

// A Lot knows which vehicles are inside.
type Lot struct {
	Cap    int
	parked map[string]Vehicle
}

// NewLot returns an empty car park with the given number of bays.
func NewLot(bays int) *Lot {
	return &Lot{Cap: bays, parked: map[string]Vehicle{}}
}

// Leave records that a vehicle has driven out.
func (l *Lot) Leave(plate string) {
	delete(l.parked, NormalPlate(plate))
}

// Free returns how many bays are empty.
func (l *Lot) Free() int {
	return l.Cap - len(l.parked)
}
