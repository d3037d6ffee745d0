package telegram

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"

	"myai-relay/gateway/telegram/rich"
)

const (
	// maxMenus bounds the menus of a chat whose buttons still work. The oldest goes stale first.
	maxMenus      = 30
	maxRowButtons = 3
	// maxChoices stays below the 100 buttons that Telegram takes under one message.
	maxChoices = 90
	// rowLetters is about how many messages fit across a phone.
	rowLetters = 42
)

// A card is a message with buttons. A button's data is only the card's random
// name and a number, so a press can name no path and no call, and no press
// outlives the state that it was offered in.
type card struct {
	name string
	post *post
	rows [][]button
	// awaited marks a card that the turn waits for. It never goes stale by age.
	awaited bool
}

type button struct {
	label string
	press task
}

func newCard() *card { return &card{post: &post{}} }

// attachButtons gives a card new buttons, and returns the message that shows them. Its earlier buttons go stale.
func (c *chat) attachButtons(shown *card, content outgoing, rows ...[]button) outgoing {
	shown.name, shown.rows = rand.Text(), rows
	c.cards = append(without(c.cards, shown), shown)
	if menus := slices.DeleteFunc(slices.Clone(c.cards), func(other *card) bool { return other.awaited }); len(menus) > maxMenus {
		c.retire(menus[0])
	}
	content.post, content.keyboard = shown.post, shown.keyboard()
	return content
}

// present sends a card, or rewrites it if it is out.
func (c *chat) present(shown *card, content outgoing, rows ...[]button) {
	content = c.attachButtons(shown, content, rows...)
	if !shown.awaited || content.keyboard == nil {
		c.out.send(content)
		return
	}
	c.out.sendThen([]outgoing{content}, func(saved *savedChat) { saved.Armed = with(saved.Armed, shown.post.id) })
}

func (c *chat) retire(old *card) { c.cards = without(c.cards, old) }

// withdraw takes a card's buttons away.
func (c *chat) withdraw(old *card) {
	if slices.Contains(c.cards, old) && old.keyboard() != nil {
		c.removeButtons(old.post)
	}
	c.retire(old)
}

func (c *chat) removeButtons(armed *post) {
	c.out.setKeyboard(armed, nil)
	c.out.sendThen(nil, func(saved *savedChat) { saved.Armed = without(saved.Armed, armed.id) })
}

func (shown *card) keyboard() models.ReplyMarkup {
	var rows [][]models.InlineKeyboardButton
	number := 0
	for _, row := range shown.rows {
		var keys []models.InlineKeyboardButton
		for _, key := range row {
			keys = append(keys, models.InlineKeyboardButton{Text: shorten(key.label, rowLetters), CallbackData: shown.name + ":" + strconv.Itoa(number)})
			number++
		}
		if keys != nil {
			rows = append(rows, keys)
		}
	}
	if rows == nil {
		return nil
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

func (c *chat) press(query *models.CallbackQuery) error {
	name, digits, _ := strings.Cut(query.Data, ":")
	number, err := strconv.Atoi(digits)
	for _, shown := range c.cards {
		if buttons := slices.Concat(shown.rows...); shown.name == name && err == nil && number >= 0 && number < len(buttons) {
			c.out.acknowledge(query.ID, "")
			return buttons[number].press()
		}
	}
	c.out.acknowledge(query.ID, c.text(staleButton))
	return nil
}

// arrange puts buttons side by side for as long as their labels stay readable.
func arrange(buttons []button) (rows [][]button) {
	widest := 0
	for _, next := range buttons {
		width, last := utf8.RuneCountInString(next.label), len(rows)-1
		if widest = max(widest, width); last >= 0 && len(rows[last]) < maxRowButtons && widest*(len(rows[last])+1) <= rowLetters {
			rows[last] = append(rows[last], next)
		} else {
			rows, widest = append(rows, []button{next}), width
		}
	}
	return rows
}

// shorten makes one line of at most limit messages. It keeps both ends, where names differ.
func shorten(text string, limit int) string {
	messages := []rune(rich.Reveal(strings.Join(strings.Fields(text), " ")))
	if len(messages) == 0 {
		return "…"
	}
	if len(messages) <= limit {
		return string(messages)
	}
	tail := limit / 3
	return string(messages[:limit-tail-1]) + "…" + string(messages[len(messages)-tail:])
}

func pageCount(entries, perPage int) int { return max((entries+perPage-1)/perPage, 1) }

func pageOf[T any](entries []T, page, perPage int) []T {
	return entries[min(page*perPage, len(entries)):min((page+1)*perPage, len(entries))]
}

// pager returns the buttons that lead to the pages on either side.
func pager(page, pages int, show func(page int)) (row []button) {
	to := func(page int, format string) button {
		return button{fmt.Sprintf(format, page+1, pages), func() error { show(page); return nil }}
	}
	if page > 0 {
		row = append(row, to(page-1, "‹ %d / %d"))
	}
	if page < pages-1 {
		row = append(row, to(page+1, "%d / %d ›"))
	}
	return row
}
