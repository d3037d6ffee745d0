package trails

import (
	"slices"
	"testing"
)

func TestFog(t *testing.T) {
	if !CalledOff(Forecast{Visibility: 50}) {
		t.Error("the walk went ahead in fog")
	}
}

func TestColdDay(t *testing.T) {
	if got := KitList(Forecast{Celsius: 1}); !slices.Contains(got, "gloves") {
		t.Errorf("KitList = %v, want gloves in it", got)
	}
}

func TestLeaders(t *testing.T) {
	var p Party
	p.Join("Ines")
	p.Join("Tomasz")
	if got := p.LeadersNeeded(); got != 1 {
		t.Errorf("LeadersNeeded = %d, want 1", got)
	}
}
