package ntfy

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/ntfy/ntfytest"
)

const topic = "https://ntfy.test/secret-topic"

func TestBudgetBoundsADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &ntfytest.Server{}
		publisher := NewPublisher(Budget{Burst: 10, PerDay: 24}, server)
		time.Sleep(30 * day)
		for range 24 * 60 {
			_ = publisher.Publish(t.Context(), topic, "x", http.Header{})
			time.Sleep(time.Minute)
		}
		if n := server.Requests(); n < 33 || n > 34 {
			t.Errorf("sent %d messages", n)
		}
	})
}

func TestFailureCostsNothingAndHidesTheTopic(t *testing.T) {
	server := &ntfytest.Server{}
	publisher := NewPublisher(Budget{Burst: 1}, server)
	for _, status := range []int{ntfytest.Unreachable, http.StatusForbidden} {
		server.Refuse(status)
		err := publisher.Publish(t.Context(), topic, "x", http.Header{})
		if err == nil || strings.Contains(err.Error(), "secret-topic") || publisher.Credit() != 1 {
			t.Errorf("status %d gave %v and left %v", status, err, publisher.Credit())
		}
	}
}

func TestServerThatSaysEnoughIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &ntfytest.Server{}
		server.Refuse(http.StatusTooManyRequests)
		publisher := NewPublisher(Budget{Burst: 10}, server)
		for range 3 {
			if err := publisher.Publish(t.Context(), topic, "x", http.Header{}); !errors.Is(err, ErrQuota) {
				t.Errorf("got %v", err)
			}
		}
		server.Refuse(0)
		time.Sleep(refusalPause)
		if err := publisher.Publish(t.Context(), topic, "x", http.Header{}); err != nil || server.Requests() != 2 {
			t.Errorf("got %v after %d requests", err, server.Requests())
		}
	})
}

func TestRedirectIsNoSuccess(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("POST /", http.RedirectHandler("/elsewhere", http.StatusMovedPermanently))
	mux.HandleFunc("GET /", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(mux)
	defer server.Close()
	if NewPublisher(Budget{Burst: 1}, nil).Publish(t.Context(), server.URL+"/topic", "x", http.Header{}) == nil {
		t.Error("a message that was never stored counts as sent")
	}
}

func TestTopicsAreUnrelated(t *testing.T) {
	hostKey, phone := e2ee.GenerateKey(), e2ee.GenerateKey().Public
	urls := map[string]bool{
		Topics{HostKey: hostKey, Label: "a"}.URL(phone):                     true,
		Topics{HostKey: hostKey, Label: "b"}.URL(phone):                     true,
		Topics{HostKey: hostKey, Label: "a"}.URL(e2ee.GenerateKey().Public): true,
		Topics{HostKey: e2ee.GenerateKey(), Label: "a"}.URL(phone):          true,
	}
	if len(urls) != 4 {
		t.Errorf("got %v", urls)
	}
}
