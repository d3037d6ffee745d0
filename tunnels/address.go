package tunnels

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

const (
	maxURLBytes = 255
	// maxQuoteRunes bounds how much of a provider's own words a status repeats.
	maxQuoteRunes = 200
)

var (
	addressPattern = regexp.MustCompile(`^https?://(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?(?:/[\w.~/-]*)?$`)
	escapePattern  = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)
	// The wording of serveo, localhost.run and sish. Their banners hold other links too.
	announcementPattern = regexp.MustCompile(
		`(?:Forwarding HTTP traffic from|tunneled with tls termination,|^\s*HTTPS:) +(https?://[^\s"\\]+)`)
	// An IPv4 address, or the start of an IPv6 address, with dashes for separators.
	dashedIPPattern = regexp.MustCompile(`(?i)(?:^|\D)\d{1,3}(?:-\d{1,3}){3}(?:\D|$)|\b[23][0-9a-f]{3}(?:-[0-9a-f]{0,4}){2,}`)
)

// cleanURL returns an http or https address without its final slash.
func cleanURL(text string) (string, bool) {
	return strings.TrimRight(text, "/"), len(text) <= maxURLBytes && addressPattern.MatchString(text)
}

// configuredURL checks an optional url setting.
func configuredURL(text string) (string, error) {
	address, ok := cleanURL(text)
	if !ok && text != "" {
		return "", fmt.Errorf("url is %q, but must be an address such as https://relay.example.com", text)
	}
	return address, nil
}

// announcedURL finds the public address in a line from the SSH server serverHost.
// Plain HTTP is taken only if it leads to that server, which therefore cannot
// point the probes at unprotected services on this host's network.
func announcedURL(line, serverHost string) (string, bool) {
	var event struct{ Event, Address string }
	var found string
	if json.Unmarshal([]byte(line), &event) == nil && event.Event == "tcpip-forward" && event.Address != "" {
		found = "https://" + event.Address
	} else if match := announcementPattern.FindStringSubmatch(escapePattern.ReplaceAllString(line, "")); match != nil {
		found = match[1]
	}
	address, ok := cleanURL(found)
	return address, ok && (strings.HasPrefix(address, "https://") || hostname(address) == serverHost)
}

func hostname(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func revealsIP(address string) bool {
	return dashedIPPattern.MatchString(hostname(address))
}

// quote makes a provider's words fit to show: one short line with no control character.
func quote(text string) string {
	words := strings.FieldsFunc(escapePattern.ReplaceAllString(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuoteRunes {
		line = append(line[:maxQuoteRunes], '…')
	}
	return string(line)
}
