package carpark

// A Permit lets a resident park without paying.
type Permit struct {
	Plate    string
	DaysLeft int
}

// HasPermit reports whether the plate has a permit that has not run out.
func HasPermit(permits []Permit, plate string) bool {
	for _, p := range permits {
		if p.DaysLeft > 0 && NormalPlate(p.Plate) == NormalPlate(plate) {
			return true
		}
	}
	return false
}
