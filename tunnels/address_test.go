package tunnels

import (
	"net/netip"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

func TestAnnouncedURL(t *testing.T) {
	for line, want := range map[string]string{
		"\x1b[32mForwarding HTTP traffic from https://ab-1-2-3-4.serveousercontent.com\x1b[0m\r": "https://ab-1-2-3-4.serveousercontent.com",
		"a1.lhr.life tunneled with tls termination, https://a1.lhr.life":                         "https://a1.lhr.life",
		`{"event":"tcpip-forward","address":"a1.lhr.life","message":"x"}`:                        "https://a1.lhr.life",
		"\x1b[44mHTTPS\x1b[0m: https://abc.sish.test/":                                           "https://abc.sish.test",
		"Forwarding HTTP traffic from http://ssh.test:8080":                                      "http://ssh.test:8080",
		"Forwarding HTTP traffic from http://printer.test":                                       "",
		"Forwarding HTTP traffic from https://user@a.test":                                       "",
		`{"event":"authn","message":"see https://admin.localhost.run/"}`:                         "",
		`{"event":"tcpip-forward","address":"a.test/#\u001b[2J"}`:                                "",
		"Register at https://console.serveo.net/ssh/keys":                                        "",
	} {
		if got, ok := announcedURL(line, "ssh.test"); ok != (want != "") || ok && got != want {
			t.Errorf("%q gave %q, %t", line, got, ok)
		}
	}
}

func TestNamesThatSpellAnIPAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		raw := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address")
		if size == 16 {
			raw[0] = 0x2a // Public addresses are in 2000::/3.
		}
		address, _ := netip.AddrFromSlice(raw)
		url := "https://9f86d081-" + strings.NewReplacer(".", "-", ":", "-").Replace(address.String()) + ".serveousercontent.com"
		if !revealsIP(url) {
			t.Fatalf("%s counts as discreet", url)
		}
	})
	for _, url := range []string{
		"https://mine.serveousercontent.com", "https://2a01cb00ff12ab.lhr.life",
		"https://face-bead-cafe-fade.trycloudflare.com", "http://203.0.113.7:8080",
	} {
		if revealsIP(url) {
			t.Errorf("%s counts as revealing", url)
		}
	}
}

func TestQuoteIsShortAndPrintable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := quote(strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))+"\x1b]0;x\a\u202e", 9))
		if len([]rune(text)) > maxQuoteRunes+1 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("got %q", text)
		}
	})
}

func FuzzAnnouncedURL(f *testing.F) {
	f.Add("\x1b[32mForwarding HTTP traffic from https://a.example\x1b[0m")
	f.Add(`{"event":"tcpip-forward","address":"a.example/../\u001b"}`)
	f.Add("HTTPS: http://127.0.0.1:11434")
	f.Fuzz(func(t *testing.T, line string) {
		address, ok := announcedURL(line, "server.example")
		unsafe := strings.ContainsAny(address, "@?#") || strings.ContainsFunc(address, unicode.IsControl)
		if ok && (unsafe || !strings.HasPrefix(address, "https://") && hostname(address) != "server.example") {
			t.Errorf("%q gave %q", line, address)
		}
	})
}
