package trails

import "testing"

var ridge = Route{"High Ridge", []Leg{{4000, 500}, {6000, 100}}}

func TestWalkingMinutes(t *testing.T) {
	if got := WalkingMinutes(ridge); got != 180 {
		t.Errorf("WalkingMinutes = %d, want 180", got)
	}
}

func TestListing(t *testing.T) {
	if got, want := Listing(ridge), "High Ridge, 10.0 km"; got != want {
		t.Errorf("Listing = %q, want %q", got, want)
	}
}
