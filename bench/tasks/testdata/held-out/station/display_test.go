package station

import "testing"

func TestLabel(t *testing.T) {
	if got, want := Label(Reading{"roof", 20}), "roof: 20.0 C / 68 F"; got != want {
		t.Errorf("Label = %q, want %q", got, want)
	}
}

func TestAlert(t *testing.T) {
	if got := Alert(Reading{"pond", -3}); got != "frost at pond" {
		t.Errorf("Alert = %q, want frost at pond", got)
	}
}
