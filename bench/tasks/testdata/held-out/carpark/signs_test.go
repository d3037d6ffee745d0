package carpark

import "testing"

func TestStreetSign(t *testing.T) {
	if got, want := StreetSign(12), "12 SPACES"; got != want {
		t.Errorf("StreetSign = %q, want %q", got, want)
	}
}

func TestPayScreen(t *testing.T) {
	if got, want := PayScreen(61), "Please pay 3.60"; got != want {
		t.Errorf("PayScreen = %q, want %q", got, want)
	}
}
