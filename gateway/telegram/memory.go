package telegram

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/natefinch/atomic"

	"myai-relay/relay/protocol"
)

const (
	memoryFile = "telegram.json"
	// maxRemembered bounds each list of a chat's memory. The oldest entries go first.
	maxRemembered = 200
)

// A memory is what the gateway keeps across restarts. It is safe for concurrent use.
type memory struct {
	path string

	mu    sync.Mutex
	saved savedState
}

// savedState is stored, so a field may be added but never renamed.
type savedState struct {
	// Bot is the bot that all the rest is about.
	Bot     int64                `json:"bot"`
	Handled position             `json:"handled"`
	Chats   map[int64]*savedChat `json:"chats"`
}

type savedChat struct {
	Language language     `json:"language,omitempty"`
	Session  savedSession `json:"session"`
	// Driven are the conversations into which this chat has sent a message.
	Driven []string `json:"driven,omitempty"`
	// HandedOver are the conversations whose hand-over was announced.
	HandedOver []string `json:"handedOver,omitempty"`
	// Armed are the messages whose buttons await a decision.
	Armed []int `json:"armed,omitempty"`
}

type savedSession struct {
	// Conversation is empty while no session is open.
	Conversation string `json:"conversation,omitempty"`
	Workspace    string `json:"workspace,omitempty"`
	// Start is kept until the first message has created the conversation.
	Start *protocol.NewConversation `json:"start,omitempty"`
	// Shown is the last event that Telegram has taken, or joining.
	Shown int64 `json:"shown"`
}

func loadMemory(stateDir string, bot int64) (*memory, error) {
	m := &memory{path: filepath.Join(stateDir, memoryFile)}
	data, err := os.ReadFile(m.path)
	if err == nil {
		err = json.Unmarshal(data, &m.saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the file %s cannot be read (%w): delete it, which loses no conversation", m.path, err)
	}
	if m.saved.Bot != bot || m.saved.Chats == nil {
		m.saved = savedState{Bot: bot, Chats: map[int64]*savedChat{}}
	}
	return m, nil
}

// change applies an edit, and has it on disk before it returns.
func (m *memory) change(edit func(*savedState)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(&m.saved)
	data, err := json.Marshal(m.saved)
	if err != nil {
		return err
	}
	return atomic.WriteFile(m.path, bytes.NewReader(data))
}

// chat returns a copy. Edits replace lists and never change them in place, so it stays as it is.
func (m *memory) chat(id int64) savedChat {
	m.mu.Lock()
	defer m.mu.Unlock()
	return *m.saved.chat(id)
}

func (s *savedState) chat(id int64) *savedChat {
	if s.Chats[id] == nil {
		s.Chats[id] = &savedChat{}
	}
	return s.Chats[id]
}

func with[T comparable](list []T, entry T) []T {
	list = append(without(list, entry), entry)
	return list[max(len(list)-maxRemembered, 0):]
}

func without[T comparable](list []T, entry T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == entry })
}
