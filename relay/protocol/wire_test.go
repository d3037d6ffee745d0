package protocol

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

func FuzzDeltasRoundTripPadded(f *testing.F) {
	for _, text := range []string{"a", " extraordinary", "\"\n<é>\x00", "🙂"} {
		f.Add(7, text)
	}
	f.Fuzz(func(t *testing.T, stream int, text string) {
		message := EncodeDelta(stream, text)
		gotStream, gotText, ok := DecodeDelta(message)
		if !ok || len(message)%deltaBlock != 0 || gotStream != stream || (gotText != text && utf8.ValidString(text)) {
			t.Errorf("%q came back as %d, %q", message, gotStream, gotText)
		}
	})
}

func TestOrdinaryTokensLookAlike(t *testing.T) {
	if short, long := EncodeDelta(1, "a"), EncodeDelta(1, " implementation"); len(short) != len(long) {
		t.Errorf("%d and %d bytes", len(short), len(long))
	}
}

func FuzzBodiesRoundTrip(f *testing.F) {
	f.Add("nul \x00 in text", []byte{0, 1, 0})
	f.Fuzz(func(t *testing.T, text string, body []byte) {
		sent := Envelope{ID: 1, Method: "m", Data: mustMarshal(text), Body: body}
		got, err := Decode(sent.Encode())
		if err != nil || !bytes.Equal(got.Data, sent.Data) || !bytes.Equal(got.Body, body) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
