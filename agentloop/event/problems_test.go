package event

import (
	"encoding/json"
	"testing"
)

func TestAnEventOfAnUnknownTypeIsKeptAsItCame(t *testing.T) {
	const encoded = `{"seq":3,"at":9,"type":"of_the_future","more":[1]}`
	var ev Event
	if err := json.Unmarshal([]byte(encoded), &ev); err != nil || ev.Seq != 3 || !Is[*Unknown](ev) || ev.Payload.EventType() != "of_the_future" {
		t.Fatalf("got %+v, %v", ev, err)
	}
	if again, err := json.Marshal(ev); err != nil || string(again) != encoded {
		t.Errorf("got %s, %v", again, err)
	}
}
