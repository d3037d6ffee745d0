// Package trails plans day walks.
package trails

// A Leg is the path between two waypoints. Both measures are in metres.
type Leg struct {
	Length int
	Climb  int
}

// A Route is a named series of legs.
type Route struct {
	Name string
	Legs []Leg
}

// Length returns the distance from start to finish in metres.
func (r Route) Length() int {
	total := 0
	for _, leg := range r.Legs {
		total += leg.Length
	}
	return total
}

// TotUp returns the metres climbed on the whole route.
func (r Route) TotUp() int {
	total := 0
	for _, leg := range r.Legs {
		total += leg.Climb
	}
	return total
}
