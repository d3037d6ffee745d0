package rendezvous

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"myai-relay/e2ee"
	"myai-relay/relay/ntfy"
	"myai-relay/relay/ntfy/ntfytest"
	"myai-relay/relay/protocol"
	_ "myai-relay/test/seeded"
)

const (
	// cacheTime is how long ntfy keeps a message.
	cacheTime = 12 * time.Hour
)

// A world is a running Publisher with its devices and its server, on a fake clock.
type world struct {
	*Publisher
	server *ntfytest.Server
	keys   []e2ee.PublicKey
	// paired is how many of keys are paired.
	paired atomic.Int32
}

func newWorld(ctx context.Context, devices int) *world {
	w := &world{server: &ntfytest.Server{}}
	for range devices {
		w.keys = append(w.keys, e2ee.GenerateKey().Public)
	}
	w.paired.Store(int32(devices))
	w.Publisher = New(ntfy.Options{
		Server: "https://ntfy.test", HostKey: e2ee.GenerateKey(), Log: slog.New(slog.DiscardHandler), Transport: w.server,
		Devices: func() ([]e2ee.PublicKey, error) { return w.keys[:w.paired.Load()], nil },
	})
	go w.Run(ctx)
	return w
}

func tunnels(names ...string) []protocol.Route {
	var routes []protocol.Route
	for _, name := range names {
		routes = append(routes, protocol.Route{URL: "https://" + name + ".test", Kind: protocol.RouteTunnel})
	}
	return routes
}

// move changes the routes, and lets some time pass.
func (w *world) move(then time.Duration, names ...string) {
	w.SetRoutes(protocol.RouteList{Routes: tunnels(names...), RoutesAt: time.Now().UnixMilli()})
	time.Sleep(then)
}

func open(key []byte, message string) (r record) {
	sealed, _ := base64.RawURLEncoding.DecodeString(message)
	plain, _ := newSealer(key).Open(nil, nil, sealed, nil)
	_ = json.Unmarshal(plain, &r)
	return r
}

// finds reports whether the newest record that the server still holds for a device has the tunnel.
func (w *world) finds(device int, name string) bool {
	for _, post := range slices.Backward(w.server.Posts()) {
		if post.URL == w.TopicURL(w.keys[device]) && time.Since(post.At) < cacheTime {
			return slices.Contains(open(w.topics.Key(w.keys[device]), post.Text).Routes, tunnels(name)[0])
		}
	}
	return false
}

func TestChangesThatComeTogetherShareARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), 2)
		w.move(time.Minute)
		w.move(time.Second, "a")
		w.move(time.Hour, "a", "b")
		posts := w.server.Posts()
		if len(posts) != 2 || posts[0].URL == posts[1].URL || !w.finds(0, "b") || !w.finds(1, "b") {
			t.Errorf("posted %v", posts)
		}
	})
}

func TestRecordNeverExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), 1)
		w.move(time.Minute, "a")
		for hour := range 72 {
			if !w.finds(0, "a") {
				t.Fatalf("no record after %d hours", hour)
			}
			time.Sleep(time.Hour)
		}
		if n := w.server.Requests(); n > 9 {
			t.Errorf("sent %d messages in three quiet days", n)
		}
	})
}

func TestDevicesComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), 2)
		w.paired.Store(1)
		w.move(10*time.Second, "a")
		w.paired.Store(2)
		w.DevicesChanged()
		time.Sleep(5 * time.Second)
		if !w.finds(1, "a") {
			t.Error("a new device has no record")
		}
		w.paired.Store(1)
		w.move(time.Minute, "b")
		if !w.finds(0, "b") || w.finds(1, "b") {
			t.Error("only the device that is still paired should learn the new address")
		}
	})
}

func TestOutageIsMadeUpFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), 1)
		w.server.Refuse(ntfytest.Unreachable)
		w.move(5*time.Hour, "a")
		w.server.Refuse(0)
		time.Sleep(reviewEvery + time.Second)
		if !w.finds(0, "a") {
			t.Error("no record")
		}
	})
}

func TestFlappingTunnelLeavesCreditForARealMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), 5)
		for i := range 24 * 30 {
			w.move(2*time.Minute, "steady", fmt.Sprint("flapping", i))
		}
		w.move(5*time.Second, "new")
		for device := range w.keys {
			if !w.finds(device, "new") {
				t.Errorf("device %d has lost the host", device)
			}
		}
	})
}

func TestAnyHistoryStaysInsideTheQuotaAndEndsFindable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w := newWorld(t.Context(), rapid.IntRange(1, 8).Draw(t, "devices"))
			for range rapid.IntRange(0, 60).Draw(t, "changes") {
				names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 2).Draw(t, "routes")
				w.move(time.Duration(rapid.IntRange(1, 600).Draw(t, "seconds"))*time.Second, names...)
			}
			w.move(4*time.Hour, "last")
			if n := w.server.Requests(); n > 100 {
				t.Fatalf("sent %d messages in under a day", n)
			}
			for device := range w.keys {
				if !w.finds(device, "last") {
					t.Fatalf("device %d has lost the host", device)
				}
			}
		})
	})
}

// The TypeScript reader is tested on the same file.
func TestVector(t *testing.T) {
	var vector struct {
		HostSecret, DeviceKey []byte
		Topic                 string
		Records               []struct {
			Message string
			Record  record
		}
	}
	text, _ := os.ReadFile("testdata/vector.json")
	if err := json.Unmarshal(text, &vector); err != nil {
		t.Fatal(err)
	}
	topics := New(ntfy.Options{HostKey: e2ee.Key{Secret: [32]byte(vector.HostSecret)}}).topics
	device := e2ee.PublicKey(vector.DeviceKey)
	if url := topics.URL(device); url != "/"+vector.Topic {
		t.Fatalf("the topic is %q", url)
	}
	key := topics.Key(device)
	for _, v := range vector.Records {
		fresh := seal(key, v.Record)
		if !reflect.DeepEqual(open(key, v.Message), v.Record) || !reflect.DeepEqual(open(key, fresh), v.Record) {
			t.Errorf("%v does not come back", v.Record)
		}
		if fresh == v.Message || len(fresh) != len(vector.Records[0].Message) {
			t.Error("records must differ in everything but length")
		}
	}
}
