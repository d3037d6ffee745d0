package store

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestALongLogIsDecodedWholeOrNotAtAll(t *testing.T) {
	encoded := make([]json.RawMessage, 2*eventsPerDecoder+1)
	for i := range encoded {
		encoded[i] = fmt.Appendf(nil, `{"seq":%d,"type":"user"}`, i+1)
	}
	events, err := DecodeLog(encoded)
	check(t, err)
	for i, ev := range events {
		if ev.Seq != int64(i+1) || ev.Payload == nil {
			t.Fatalf("event %d is %+v", i+1, ev)
		}
	}
	encoded[eventsPerDecoder] = []byte("{")
	if _, err := DecodeLog(encoded); !IsDamaged(err) {
		t.Errorf("a damaged event gave %v", err)
	}
}
