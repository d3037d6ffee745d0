package station

import "testing"

func TestRecord(t *testing.T) {
	h := NewHistory()
	for _, line := range []string{"roof,12.5", "roof,19", "roof,17", "pond,9"} {
		r, err := ParseReading(line)
		if err != nil {
			t.Fatal(err)
		}
		h.Record(r)
	}
	if got, _ := h.Latest("roof"); got.Celsius != 17 {
		t.Errorf("Latest = %v, want 17", got.Celsius)
	}
	if got := Warmest(h.Of("roof")); got != 19 {
		t.Errorf("Warmest = %v, want 19", got)
	}
}
