package main

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"myai-relay/gateway/telegram"
	"myai-relay/tunnels"
)

const (
	defaultListen = "127.0.0.1:8765"
	publicNtfy    = "https://ntfy.sh"
	// maxURLBytes keeps a page's address and one route inside a QR code.
	maxURLBytes = 120
)

// config is config.toml. Users' files hold these names, so none may change.
type config struct {
	Listen     string `toml:"listen"`
	Tunnels    list   `toml:"tunnels"`
	LAN        bool   `toml:"lan"`
	Advertise  list   `toml:"advertise"`
	RouterURL  string `toml:"router_url"`
	Rendezvous string `toml:"rendezvous"`
	// Notifications is the ntfy server for devices that turn notifications on.
	Notifications string `toml:"notifications"`

	Ollama    string   `toml:"ollama"`
	OpenAI    string   `toml:"openai"`
	OpenAIKey string   `toml:"openai_key"`
	Model     string   `toml:"model"`
	Window    int      `toml:"window"`
	KeepAlive duration `toml:"keep_alive"`
	StepLimit int      `toml:"step_limit"`

	Temperature temperature `toml:"temperature"`
	Thinking    string      `toml:"thinking"`

	// Models maps the model names in projects' agents to the server's.
	Models map[string]string `toml:"models"`
	Debate struct {
		For     string `toml:"for"`
		Against string `toml:"against"`
	} `toml:"debate"`

	Tunnel   tunnels.Config    `toml:"tunnel"`
	Telegram telegram.Settings `toml:"telegram"`
}

// A list is an array, or a text with commas as on the command line.
type list []string

var _ encoding.TextUnmarshaler = (*list)(nil)

func (l *list) UnmarshalText(text []byte) error {
	*l = strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	return nil
}

type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	return err
}

func defaultConfig() config {
	return config{Listen: defaultListen, Tunnels: slices.Clone(tunnels.DefaultProviders)}
}

// bindFlags makes the host's flags set c. Its present values are their defaults.
func (c *config) bindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.Listen, "listen", c.Listen, "`address` to listen on")
	flags.StringSliceVar((*[]string)(&c.Tunnels), "tunnels", c.Tunnels, "tunnel `providers`, or none: that also turns off the public rendezvous")
	flags.BoolVar(&c.LAN, "lan", c.LAN, "listen on the local network, and advertise that address")
	flags.StringArrayVar((*[]string)(&c.Advertise), "advertise", c.Advertise, "`URL` at which devices reach this host directly (repeatable)")
	flags.StringVar(&c.RouterURL, "router-url", c.RouterURL, "`URL` of a static site that serves the phone page")
	flags.StringVar(&c.Rendezvous, "rendezvous", c.Rendezvous, "`URL` of the ntfy server where devices find new addresses, or off (default "+publicNtfy+")")
	flags.StringVar(&c.Ollama, "ollama", c.Ollama, "`URL` of Ollama (default $OLLAMA_HOST, else this machine's)")
	flags.StringVar(&c.OpenAI, "openai", c.OpenAI, "`URL` of an OpenAI-style server, instead of Ollama")
	flags.StringVar(&c.Model, "model", c.Model, "`name` of the default model (default: an installed one that can call tools)")
	flags.Var(&c.Temperature, "temperature", "how freely the model picks its words, from 0 to 2 (default: the model's own)")
	flags.StringVar(&c.Thinking, "thinking", c.Thinking, "`level` of thinking: off, low, medium or high (default: the model's own)")
}

// loadConfig reads config.toml, then lets the flags that were given override it.
func loadConfig(state stateDir, given *pflag.FlagSet) (config, error) {
	c := defaultConfig()
	if err := c.readFile(state.path(configFile)); err != nil {
		return c, err
	}
	if given.Changed("ollama") || given.Changed("openai") {
		c.Ollama, c.OpenAI = "", ""
	}
	overrides := pflag.NewFlagSet("", pflag.ContinueOnError)
	c.bindFlags(overrides)
	overrides.VisitAll(func(flag *pflag.Flag) {
		if !given.Changed(flag.Name) {
			return
		}
		// Both values are of one type, and the given one has been parsed already.
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			_ = list.Replace(given.Lookup(flag.Name).Value.(pflag.SliceValue).GetSlice())
		} else {
			_ = flag.Value.Set(given.Lookup(flag.Name).Value.String())
		}
	})
	return c, c.settle()
}

func (c *config) readFile(path string) error {
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	text, err := unicode.UTF8BOM.NewDecoder().Bytes(file)
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d of %s sets %q, which is no setting: correct or remove it", line, path, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		if strings.Contains(err.Error(), "cannot decode TOML") { // The rest of that message names Go types.
			return fmt.Errorf("line %d of %s gives a setting the wrong kind of value: check its quotes and brackets", line, path)
		}
		return fmt.Errorf("line %d of %s cannot be read (%s): correct it", line, path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read (%w): correct it", path, err)
	}
	return nil
}

// settle checks the settings, and works out those that follow from others.
func (c *config) settle() error {
	if c.Ollama != "" && c.OpenAI != "" {
		return errors.New("both ollama and openai are set: choose one model server")
	}
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %q: give a host and a port, such as %s", c.Listen, defaultListen)
	}
	if c.LAN && isLoopbackHost(host) {
		c.Listen = net.JoinHostPort("0.0.0.0", port)
	}

	defaultServer := publicNtfy
	if len(c.Tunnels) == 0 || slices.Equal(c.Tunnels, []string{"none"}) {
		c.Tunnels, defaultServer = nil, ""
	}
	for _, server := range []*string{&c.Rendezvous, &c.Notifications} {
		switch *server {
		case "":
			*server = defaultServer
		case "off":
			*server = ""
		}
	}

	c.RouterURL = strings.TrimSuffix(c.RouterURL, "/router.html")
	problems := []error{
		checkThinking(c.Thinking),
		tidyURL("router_url", &c.RouterURL), tidyURL("rendezvous", &c.Rendezvous), tidyURL("notifications", &c.Notifications),
	}
	c.Advertise = slices.DeleteFunc(c.Advertise, func(address string) bool { return address == "" })
	for i := range c.Advertise {
		problems = append(problems, tidyURL("advertise", &c.Advertise[i]))
	}
	return cmp.Or(problems...)
}

// tidyURL checks an optional address, and leaves it as an http or https URL with no final slash.
func tidyURL(setting string, address *string) error {
	if *address == "" {
		return nil
	}
	parsed, err := url.Parse(*address)
	if err == nil {
		parsed.Scheme = strings.Replace(parsed.Scheme, "ws", "http", 1)
	}
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return fmt.Errorf("the %s address %q is not usable: write it as http://host:port or https://host", setting, *address)
	}
	if *address = strings.TrimRight(parsed.String(), "/"); len(*address) > maxURLBytes {
		return fmt.Errorf("the %s address is longer than the limit of %d characters: use a shorter one", setting, maxURLBytes)
	}
	return nil
}

func isLoopbackHost(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
