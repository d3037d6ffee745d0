package carpark

import "testing"

func TestBarrier(t *testing.T) {
	l := NewLot(1)
	if err := Admit(l, Vehicle{Plate: "kx 41 trb", HeightCm: 150}); err != nil {
		t.Fatal(err)
	}
	if err := Admit(l, Vehicle{Plate: "PL 08 WEN", HeightCm: 150}); err != ErrFull {
		t.Errorf("Admit = %v, want ErrFull", err)
	}
	l.Leave("KX41TRB")
	if got := l.Free(); got != 1 {
		t.Errorf("Free = %d, want 1", got)
	}
}

func TestPermit(t *testing.T) {
	if !HasPermit([]Permit{{"KX41TRB", 30}}, "kx41 trb") {
		t.Error("the permit was not found")
	}
}
