package passthrough

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"myai-relay/relay/protocol"
)

var (
	// contentKeys are the members of a body in which servers look for pictures, sounds and files.
	contentKeys = []string{"messages", "input", "system", "prompt"}
	// dataKeys hold a call's arguments, which no server interprets.
	dataKeys = []string{"arguments", "input"}
	// serverListKeys name other servers for the model server to call.
	serverListKeys = []string{"mcp_servers", "integrations"}
	// networkTools begin the types of the tools that a server runs itself, on the network.
	networkTools = []string{"web_search", "web_fetch", "mcp"}
)

// checkNetwork refuses a body that would make the server fetch an address, read a file, or search the web.
func checkNetwork(body object) error {
	for _, key := range serverListKeys {
		if body.has(key) {
			return protocol.ErrServerTool.With(key)
		}
	}
	err := eachString(body.get("tools"), func(keys []string, text string) error {
		isNetwork := slices.ContainsFunc(networkTools, func(prefix string) bool { return strings.HasPrefix(fold(text), prefix) })
		if isNetwork && slices.Equal(keys, []string{"type"}) {
			return protocol.ErrServerTool.With(short(text))
		}
		return nil
	})
	for _, key := range contentKeys {
		if err == nil {
			err = eachString(body.get(key), checkContent)
		}
	}
	return err
}

func checkContent(keys []string, text string) error {
	if len(keys) == 0 || strings.HasPrefix(text, "data:") || text == "" {
		return nil
	}
	key, parent := keys[len(keys)-1], ""
	if len(keys) > 1 {
		parent = keys[len(keys)-2]
	}
	isMedia := strings.HasPrefix(parent, "input_")
	switch {
	case strings.HasSuffix(key, "_url"):
	case key == "url" && (isMedia || parent == "source" || strings.HasSuffix(parent, "_url")):
	case key == "data" && isMedia && strings.Contains(text, ":"): // Base64 has no colon.
	default:
		return nil
	}
	if slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(dataKeys, key) }) {
		return nil
	}
	return protocol.ErrAddressRefused.With(short(strings.Join(keys, ".")))
}

// eachString visits every string in a valid JSON value, with the folded keys that lead to it.
// A key that repeats is visited each time, so it does not matter which of them a server takes.
func eachString(value json.RawMessage, visit func(keys []string, text string) error) error {
	if value == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return walk(decoder, nil, visit)
}

func walk(decoder *json.Decoder, keys []string, visit func([]string, string) error) error {
	token, err := decoder.Token()
	if text, ok := token.(string); ok {
		return visit(keys, text)
	}
	if _, opens := token.(json.Delim); !opens {
		return err
	}
	for decoder.More() {
		inner := keys
		if token == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			inner = append(keys, fold(key.(string))) //nolint:gocritic // Siblings are visited one at a time, and may share the slot.
		}
		if err := walk(decoder, inner, visit); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
