package e2ee

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func TestMessagesOfAnySizeArriveWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		device, host, deviceTape, hostTape := fixedPair(4)
		sizes := rapid.OneOf(rapid.IntRange(1, 100), rapid.IntRange(devicePayloadBytes-2, devicePayloadBytes+2), rapid.IntRange(1, 300_000))
		message := bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, sizes.Draw(t, "size"))
		if err := device.Write(message); err != nil {
			t.Fatal(err)
		}
		hostTape.in = deviceTape.out[1:]

		limit := len(message) - rapid.IntRange(0, 1).Draw(t, "excess")
		got, err := host.Read(limit)
		if limit < len(message) && !errors.Is(err, ErrTooLarge) || limit == len(message) && !bytes.Equal(got, message) {
			t.Fatalf("%d bytes under a limit of %d: got %d bytes, %v", len(message), limit, len(got), err)
		}
	})
}

// echoHost returns the address of a host that sends each message back.
func echoHost(t *testing.T, key Key) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := Accept(w, r, key)
		for err == nil {
			var message []byte
			if message, err = conn.Read(1 << 20); err == nil {
				err = conn.Write(message)
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDialAndAccept(t *testing.T) {
	host := GenerateKey()
	address := echoHost(t, host)
	conn := must(Dial(t.Context(), address, GenerateKey(), host.Public))
	defer conn.Close()
	message := bytes.Repeat([]byte("0123456789"), 50_000)
	if err := conn.Write(message); err != nil {
		t.Fatal(err)
	}
	if got := must(conn.Read(len(message))); !bytes.Equal(got, message) {
		t.Error("the echo differs")
	}
	if _, err := Dial(t.Context(), address, GenerateKey(), GenerateKey().Public); !errors.Is(err, ErrWrongHost) {
		t.Errorf("with another host's key: %v", err)
	}
}

func TestAnotherVersionIsToldOurs(t *testing.T) {
	dialer := websocket.Dialer{Subprotocols: []string{"myai-relay.v99"}}
	ws, response, err := dialer.Dial("ws"+strings.TrimPrefix(echoHost(t, GenerateKey()), "http"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	defer ws.Close()
	_, _, err = ws.ReadMessage()
	if closed, ok := errors.AsType[*websocket.CloseError](err); !ok || closed.Code != closeWrongVersion || closed.Text != strconv.Itoa(Version) {
		t.Errorf("got %v", err)
	}
}

func TestTheVersionIsBoundIntoTheHandshake(t *testing.T) {
	host, wire := GenerateKey(), &tape{}
	_, _ = handshake{key: GenerateKey(), prologue: []byte("myai-relay.v0")}.initiate(wire.connect, host.Public)
	if _, err := (handshake{key: host, prologue: []byte(subprotocol)}).respond(&tape{}, wire.out[0]); err == nil {
		t.Error("an initiation for another version was answered")
	}
}

func TestAReplayedConnectionYieldsNoMessage(t *testing.T) {
	device, _, recording, _ := fixedPair(4)
	if err := device.Write([]byte("delete everything")); err != nil {
		t.Fatal(err)
	}
	host := must(handshake{key: keyFromSecret(filled(3)), prologue: []byte(subprotocol)}.respond(&tape{in: recording.out[1:]}, recording.out[0]))
	if message, err := host.Read(100); err == nil {
		t.Errorf("the host read %q", message)
	}
}

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.key")
	if first, second := must(ReadOrCreateKey(path)), must(ReadOrCreateKey(path)); first != second {
		t.Error("the key changed")
	}
	if err := os.WriteFile(path, []byte("abcd"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadOrCreateKey(path); err == nil || string(must(os.ReadFile(path))) != "abcd" {
		t.Errorf("a damaged key must be reported and left alone, got %v", err)
	}
}

func TestLinksRoundTripAndFitAQRCode(t *testing.T) {
	address := rapid.Custom(func(t *rapid.T) Address {
		return Address{rapid.StringMatching(`https?://[a-z.-]{1,100}`).Draw(t, "url"), rapid.ByteRange(0, 2).Draw(t, "kind")}
	})
	rapid.Check(t, func(t *rapid.T) {
		invite := Invite{Host: filled(rapid.Byte().Draw(t, "key")), Addresses: rapid.SliceOfN(address, 1, 8).Draw(t, "addresses")}
		link := invite.Link("https://" + strings.Repeat("p", 100))
		parsed := must(ParseInvite(link))
		invite.Addresses = invite.Addresses[:len(parsed.Addresses)]
		if len(link) > maxLinkBytes || len(parsed.Addresses) == 0 || !reflect.DeepEqual(parsed, invite) {
			t.Fatalf("%d bytes: %+v", len(link), parsed)
		}
		if _, err := ParseInvite(link[:rapid.IntRange(0, len(link)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a link that was cut short was read")
		}
	})
}

func FuzzParseInvite(f *testing.F) {
	f.Add(Invite{Addresses: []Address{{"https://a.example", 1}}}.Link(""))
	f.Fuzz(func(t *testing.T, link string) {
		if invite, err := ParseInvite(link); err == nil && len(invite.encode()) > len(link) {
			t.Errorf("%q yields more than it holds", link)
		}
	})
}

func FuzzForgedFrames(f *testing.F) {
	f.Add([]byte{}, []byte{0})
	f.Add(make([]byte, initiationBytes), make([]byte, frameOverhead+1))
	f.Fuzz(func(t *testing.T, initiation, frame []byte) {
		if _, err := fixedHandshake(filled(3), filled(4)).respond(&tape{}, initiation); err == nil {
			t.Error("a forged initiation was answered")
		}
		_, host, _, wire := fixedPair(4)
		wire.in = [][]byte{frame}
		if _, err := host.Read(1 << 20); err == nil || !wire.closed {
			t.Error("a forged frame did not close the connection")
		}
	})
}
