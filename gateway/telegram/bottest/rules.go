package bottest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits of the Bot API.
const (
	maxText, maxAlert, maxCallbackData = 4096, 200, 64
	maxRowButtons, maxButtons          = 8, 100
	maxEntities                        = 100
	maxRichText, maxRichBlocks         = 32768, 500
	maxRichDepth, maxRichColumns       = 16, 20
)

// fields lists what the Bot API documents for the methods and objects in use. A star marks what is required.
var fields = map[string]string{
	"getMe":                  "",
	"getUpdates":             "offset limit timeout allowed_updates",
	"setMyCommands":          "*commands scope language_code",
	"deleteMyCommands":       "scope language_code",
	"sendMessage":            "*chat_id *text entities link_preview_options disable_notification reply_markup",
	"sendRichMessage":        "*chat_id *rich_message disable_notification reply_markup",
	"sendMessageDraft":       "*chat_id *draft_id text entities can_stop",
	"sendChatAction":         "*chat_id *action",
	"editMessageText":        "*chat_id *message_id text rich_message entities link_preview_options reply_markup",
	"editMessageReplyMarkup": "*chat_id *message_id reply_markup",
	"answerCallbackQuery":    "*callback_query_id text show_alert",

	"rich message":        "*blocks is_rtl skip_entity_detection",
	"block paragraph":     "*type *text",
	"block heading":       "*type *text *size",
	"block pre":           "*type *text language",
	"block divider":       "*type",
	"block blockquote":    "*type *blocks credit",
	"block details":       "*type *summary *blocks is_open",
	"block list":          "*type *items",
	"block table":         "*type *cells is_bordered is_striped is_compact caption",
	"item":                "*blocks has_checkbox is_checked value type",
	"cell":                "text is_header colspan rowspan *align *valign",
	"style bold":          "*type *text",
	"style italic":        "*type *text",
	"style strikethrough": "*type *text",
	"style marked":        "*type *text",
	"style code":          "*type *text",
	"style url":           "*type *text *url",
}

func checkFields[V any](kind string, object map[string]V) error {
	list, known := fields[kind]
	if !known {
		return fmt.Errorf("%q is unknown", kind)
	}
	names := strings.Fields(list)
	for name := range object {
		if !slices.Contains(names, name) && !slices.Contains(names, "*"+name) {
			return fmt.Errorf("%s has no field %q", kind, name)
		}
	}
	for _, name := range names {
		if _, given := object[name[1:]]; name[0] == '*' && !given {
			return fmt.Errorf("%s needs %q", kind, name[1:])
		}
	}
	return nil
}

// A checker reads one call, and gathers all that is wrong with it.
type checker struct {
	Message
	scope    string
	commands []string

	params   map[string]string
	problems []error
	richText strings.Builder
	blocks   int
}

func check(call Call) (*checker, error) {
	c := &checker{params: call.Params}
	c.problems = append(c.problems, checkFields(call.Method, call.Params))
	c.Chat, _ = strconv.ParseInt(call.Params["chat_id"], 10, 64)
	c.keyboard()
	c.menu()
	c.decode("link_preview_options", &struct {
		IsDisabled bool `json:"is_disabled"`
	}{})
	switch text := call.Params["text"]; {
	case call.Params["rich_message"] != "":
		c.require(text == "", "text and rich_message exclude each other")
		c.rich()
	case call.Method == "answerCallbackQuery":
		c.require(utf8.RuneCountInString(text) <= maxAlert, "the alert is too long")
	case call.Method == "sendMessageDraft":
		id, _ := strconv.ParseInt(call.Params["draft_id"], 10, 64)
		c.require(id != 0 && c.Chat > 0, "a draft needs a non-zero number and a private chat")
		c.plain(text)
	case call.Method == "sendMessage", call.Method == "editMessageText":
		c.plain(text)
	}
	return c, errors.Join(c.problems...)
}

// CheckRich returns the text of a rich message, and all that is wrong with it.
func CheckRich(message any) (text string, err error) {
	data, err := json.Marshal(message)
	if err != nil {
		return "", err
	}
	c, err := check(Call{Method: "sendRichMessage", Params: map[string]string{"chat_id": "1", "rich_message": string(data)}})
	return c.Text, err
}

func (c *checker) require(holds bool, rule string) {
	if !holds {
		c.problems = append(c.problems, errors.New(rule))
	}
}

func (c *checker) decode(param string, into any) {
	if value, given := c.params[param]; given {
		decoder := json.NewDecoder(strings.NewReader(value))
		decoder.DisallowUnknownFields()
		c.problems = append(c.problems, decoder.Decode(into))
	}
}

func (c *checker) plain(text string) {
	c.Text = text
	length := len(utf16.Encode([]rune(text)))
	c.require(utf8.ValidString(text), "text must be encoded in UTF-8")
	c.require(strings.TrimSpace(text) != "", "message text is empty")
	c.require(length <= maxText, "message is too long")
	var entities []struct {
		Type           string
		Offset, Length int
	}
	c.decode("entities", &entities)
	c.require(len(entities) <= maxEntities, "too many entities")
	for _, entity := range entities {
		c.require(entity.Length > 0 && entity.Offset+entity.Length <= length, "an entity lies outside the text")
	}
}

func (c *checker) keyboard() {
	var markup struct {
		Rows [][]Button `json:"inline_keyboard"`
	}
	c.decode("reply_markup", &markup)
	c.Buttons = append([][]Button{}, markup.Rows...)
	c.require(len(slices.Concat(c.Buttons...)) <= maxButtons, "too many buttons")
	for _, row := range c.Buttons {
		c.require(len(row) > 0 && len(row) <= maxRowButtons, "a row holds 1 to 8 buttons")
		for _, button := range row {
			c.require(button.Text != "" && button.Data != "" && len(button.Data) <= maxCallbackData, "BUTTON_DATA_INVALID")
		}
	}
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (c *checker) menu() {
	scope := struct {
		Type string
		Chat int64 `json:"chat_id"`
	}{Type: "default"}
	c.decode("scope", &scope)
	if c.scope = scope.Type; scope.Chat != 0 {
		c.scope += fmt.Sprint(":", scope.Chat)
	}
	var commands []struct{ Command, Description string }
	c.decode("commands", &commands)
	for _, command := range commands {
		length := utf8.RuneCountInString(command.Description)
		c.require(commandName.MatchString(command.Command) && length >= 1 && length <= 256, "BOT_COMMAND_INVALID")
		c.commands = append(c.commands, command.Command)
	}
}

func (c *checker) rich() {
	c.decode("rich_message", &c.Rich)
	c.richBlocks(c.object("rich message", c.Rich)["blocks"], 1)
	c.Text = strings.TrimSuffix(c.richText.String(), "\n")
	c.require(strings.TrimSpace(c.Text) != "" || c.blocks > 0, "RICH_MESSAGE_EMPTY")
	c.require(utf8.RuneCountInString(c.Text) <= maxRichText, "RICH_MESSAGE_TEXT_TOO_LONG")
	c.require(c.blocks <= maxRichBlocks, "too many blocks")
}

// object checks the fields of a value. A kind that ends in a space is completed by the value's type.
func (c *checker) object(kind string, value any) map[string]any {
	object, _ := value.(map[string]any)
	if strings.HasSuffix(kind, " ") {
		kind += fmt.Sprint(object["type"])
	}
	c.problems = append(c.problems, checkFields(kind, object))
	return object
}

func (c *checker) list(value any) []any {
	list, _ := value.([]any)
	c.require(len(list) > 0, "a list is empty")
	return list
}

func (c *checker) richBlocks(value any, depth int) {
	for _, entry := range c.list(value) {
		block := c.object("block ", entry)
		c.blocks++
		for _, name := range []string{"text", "summary"} {
			if block[name] != nil {
				c.richSpan(block[name], depth)
				c.richText.WriteString("\n")
			}
		}
		switch block["type"] {
		case "heading":
			size, _ := block["size"].(float64)
			c.require(size >= 1 && size <= 6, "a heading's size is 1 to 6")
		case "blockquote", "details":
			c.richBlocks(block["blocks"], depth+1)
		case "list":
			for _, item := range c.list(block["items"]) {
				c.blocks++
				c.richBlocks(c.object("item", item)["blocks"], depth+2)
			}
		case "table":
			c.richRows(block["cells"], depth)
		}
	}
}

func (c *checker) richRows(rows any, depth int) {
	for _, row := range c.list(rows) {
		c.blocks++
		c.require(len(c.list(row)) <= maxRichColumns, "too many columns")
		for _, value := range c.list(row) {
			cell := c.object("cell", value)
			c.require(slices.Contains([]any{"left", "center", "right"}, cell["align"]), "unknown align")
			c.require(slices.Contains([]any{"top", "middle", "bottom"}, cell["valign"]), "unknown valign")
			c.richSpan(cell["text"], depth)
			c.richText.WriteString("\n")
		}
	}
}

func (c *checker) richSpan(value any, depth int) {
	c.require(depth <= maxRichDepth, "nested too deeply")
	switch value := value.(type) {
	case string:
		c.richText.WriteString(value)
	case []any:
		for _, part := range value {
			c.richSpan(part, depth)
		}
	default:
		if style := c.object("style ", value); style != nil {
			c.richSpan(style["text"], depth+1)
		}
	}
}
