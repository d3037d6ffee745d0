package rich

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

const (
	maxPlainBytes = 4096
	// maxEntities is how many entities Telegram keeps in one message.
	maxEntities = 100
	// unnumbered is the number of an item that has a bullet.
	unnumbered = -1
)

// A Plain is the content of one ordinary message.
type Plain struct {
	Text string
	// Entities only keep Telegram from turning file names into links.
	Entities []models.MessageEntity
}

// Plain returns the same text without formatting, in as many messages as it takes.
func (d Document) Plain() (messages []Plain) {
	for rest := d.plain("\n\n"); rest != ""; {
		var text string
		text, rest = cutText(rest, maxPlainBytes)
		if text = strings.TrimRight(text, " \t\n"); strings.TrimSpace(text) != "" {
			messages = append(messages, Plain{text, unlinked(text)})
		}
	}
	return messages
}

func (d Document) plain(separator string) string {
	texts := make([]string, len(d))
	for i, block := range d {
		texts[i] = block.plain()
	}
	return strings.Join(texts, separator)
}

func (b Block) plain() string {
	switch b.kind {
	case divider:
		return "———"
	case quote:
		return "> " + strings.ReplaceAll(b.children.plain("\n"), "\n", "\n> ")
	case folded:
		return plainText(b.text) + "\n" + b.children.plain("\n\n")
	case list, table:
		return b.children.plain("\n")
	case item:
		return b.marker() + strings.ReplaceAll(b.children.plain("\n"), "\n", "\n  ")
	case row:
		return b.children.plain(" | ")
	}
	return plainText(b.text)
}

func (b Block) marker() string {
	if b.number == unnumbered {
		return "• "
	}
	return strconv.Itoa(b.number) + ". "
}

func plainText(spans []span) string {
	var text strings.Builder
	for _, s := range merged(spans) {
		if s.struck {
			s.text = "~" + s.text + "~" // Without a mark, it would say the opposite.
		}
		text.WriteString(s.text)
		if s.url != "" && s.url != s.text {
			text.WriteString(" (" + s.url + ")")
		}
	}
	return text.String()
}

// dottedWord matches an address with its scheme, or else a word that looks like a domain.
var dottedWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(https?://\S+)|[\pL\pN_/.@-]*[\pL\pN_-]\.\pL{2}[\pL\pN_/-]*`)
})

// unlinked marks dotted words as code, inside which Telegram looks for no links.
func unlinked(text string) (entities []models.MessageEntity) {
	for _, match := range dottedWord().FindAllStringSubmatchIndex(text, -1) {
		if isAddress := match[2] >= 0; isAddress {
			continue
		}
		if len(entities) == maxEntities {
			return []models.MessageEntity{{Type: models.MessageEntityTypePre, Length: utf16Length(text)}}
		}
		entities = append(entities, models.MessageEntity{
			Type: models.MessageEntityTypeCode, Offset: utf16Length(text[:match[0]]), Length: utf16Length(text[match[0]:match[1]]),
		})
	}
	return entities
}

func utf16Length(text string) int { return len(utf16.Encode([]rune(text))) }
