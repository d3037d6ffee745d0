package relay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/natefinch/atomic"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
	"myai-relay/codebase"
	"myai-relay/codebase/attachment"
	"myai-relay/relay/protocol"
)

const (
	// maxAttachments bounds those of one message.
	maxAttachments = 100
	// smallestWindow is assumed of a model that cannot be asked.
	smallestWindow = 4096
)

// An attachmentReader turns the attachments of one message into what the log keeps.
type attachmentReader struct {
	// ctx ends with the connection of device, which sent the message.
	ctx          context.Context
	device       string
	server       *Server
	conversation *conversation
	// describe asks the model server, which a few short texts do without.
	describe func() modelAbilities
	// quoted counts the tokens of the texts taken so far. Up to alwaysQuotable, they fit any model.
	quoted, alwaysQuotable int
	// newPictures and newTexts name what this message has added to the conversation's folder.
	newPictures, newTexts []string
}

type modelAbilities struct {
	name   string
	vision bool
	// quotable is how many tokens of attachments its window has room for.
	quotable int
}

// newAttachmentReader is for the message that follows events. The caller holds c.attaching.
func (r messageRequests) newAttachmentReader(from *connection, c *conversation, events []event.Event) *attachmentReader {
	alwaysQuotable := prompt.QuotableTokens(events, smallestWindow)
	return &attachmentReader{ctx: from.ctx, device: from.device.ID, server: r.Server, conversation: c, alwaysQuotable: alwaysQuotable, describe: sync.OnceValue(func() modelAbilities {
		info, window, err := r.loop.Describe(from.ctx, event.CurrentModel(events))
		if err != nil { // The message is kept all the same, and its turn says what is wrong.
			return modelAbilities{vision: true, quotable: alwaysQuotable}
		}
		return modelAbilities{info.Name, info.Vision, prompt.QuotableTokens(events, window)}
	})}
}

func (in *attachmentReader) read(attached []protocol.Attached) ([]event.Attachment, error) {
	if len(attached) > maxAttachments {
		return nil, protocol.ErrTooManyAttachments.With(maxAttachments)
	}
	forThumbnails, cancel := context.WithTimeout(in.ctx, thumbnailTime)
	defer cancel()
	attachments := make([]event.Attachment, len(attached))
	for i, a := range attached {
		var err error
		if attachments[i], err = in.take(forThumbnails, a); err != nil {
			return nil, err
		}
	}
	return attachments, nil
}

// takeBack removes what was stored for a message that is refused.
func (in *attachmentReader) takeBack() {
	c := in.conversation
	c.writing.Lock()
	defer c.writing.Unlock()
	var err error
	if len(c.events) == 0 || c.deleted {
		err = c.removeFolder()
	} else {
		for _, hash := range in.newPictures {
			err = errors.Join(err, os.RemoveAll(filepath.Join(c.folder(), hash)))
		}
		for _, name := range in.newTexts {
			err = errors.Join(err, in.server.indexes.ofConversation(c).Detach(in.server.ctx, name))
		}
	}
	if err != nil {
		in.server.log.Warn("Could not delete the attachments of a refused message", "error", err)
	}
}

func (in *attachmentReader) take(forThumbnails context.Context, a protocol.Attached) (event.Attachment, error) {
	if a.Upload == "" {
		return in.takeText(a, a.Text)
	}
	// An edited message names its pictures again without uploading them.
	data, err := in.conversation.picture(a.Upload)
	if err != nil {
		if data, err = in.server.uploads.read(in.device, a.Upload, a.Name); err != nil {
			return event.Attachment{}, err
		}
	}
	if attachment.IsImage(data) {
		if err := in.keepPicture(a, data); err != nil {
			return event.Attachment{}, err
		}
		return event.Attachment{Name: a.Name, Image: a.Upload, Thumbnail: in.server.thumbnails.thumbnail(forThumbnails, data, a.Thumbnail)}, nil
	}
	text, err := in.server.extractText(in.ctx, a.Name, data)
	if err != nil {
		return event.Attachment{}, err
	}
	return in.takeText(a, text)
}

func (s *Server) extractText(ctx context.Context, name string, data []byte) (string, error) {
	return s.indexes.documents.Text(ctx, oneLine(name, maxPathBytes), data)
}

// takeText quotes a text that fits, and indexes one that does not.
func (in *attachmentReader) takeText(a protocol.Attached, text string) (event.Attachment, error) {
	taken := event.Attachment{Name: a.Name, Language: a.Language}
	if text == "" && a.Upload == "" {
		// An edited message gives only the names of its indexed attachments.
		hash, err := in.server.indexes.ofConversation(in.conversation).Hash(a.Name)
		taken.Indexed = hash != ""
		return taken, err
	}
	quoted := in.quoted + prompt.EstimateTokens(text)
	if quoted <= in.alwaysQuotable || quoted <= in.describe().quotable {
		in.quoted, taken.Text = quoted, text
		return taken, nil
	}
	name, err := in.index(a, text)
	taken.Name, taken.Indexed = name, true
	return taken, err
}

// index returns the name under which a text is searched. Text from the editor replaces
// its earlier version, but two uploads of one name may be unrelated, and are both kept.
func (in *attachmentReader) index(a protocol.Attached, text string) (string, error) {
	project := in.server.indexes.ofConversation(in.conversation)
	base := cmp.Or(oneLine(a.Name, maxPathBytes), "attachment")
	file := codebase.File{Path: base, Hash: hashOf([]byte(text))}
	for number := 2; ; number++ {
		hash, err := project.Hash(file.Path)
		if err != nil {
			return "", err
		}
		if hash == "" {
			in.newTexts = append(in.newTexts, file.Path)
		}
		if hash == "" || hash == file.Hash || a.Upload == "" {
			break
		}
		file.Path = fmt.Sprintf("%s (%d)", base, number)
	}
	file.Text = codebase.WithLineFeeds(text)
	return file.Path, project.Keep(in.ctx, file)
}

func (in *attachmentReader) keepPicture(a protocol.Attached, data []byte) error {
	if model := in.describe(); !model.vision {
		return protocol.ErrAttachmentPicture.With(oneLine(a.Name, maxTitleBytes), model.name)
	}
	if _, err := os.Stat(filepath.Join(in.conversation.folder(), a.Upload)); errors.Is(err, os.ErrNotExist) {
		in.newPictures = append(in.newPictures, a.Upload)
	}
	return in.conversation.storePicture(a.Upload, data)
}

func (c *conversation) storePicture(hash string, data []byte) error {
	if err := os.MkdirAll(c.folder(), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(c.folder(), hash), bytes.NewReader(data))
}

func (c *conversation) picture(hash string) ([]byte, error) {
	if !sha256Hex.MatchString(hash) {
		return nil, os.ErrNotExist
	}
	return os.ReadFile(filepath.Join(c.folder(), hash))
}

func (t *turn) Image(hash string) ([]byte, error) { return t.picture(hash) }

// searchAttachments searches the texts that were too long to quote. Those of the last
// message come first, and if the question matches little, as with "summarise this", their beginnings do.
func (t *turn) searchAttachments(ctx context.Context, query agentloop.Query, limit int) (first, others []codebase.Hit, err error) {
	newest, all := indexedAttachments(t.Events())
	if query.Attachments != nil {
		newest = query.Attachments
	}
	if len(all) == 0 {
		return nil, nil, nil
	}
	project := t.server.indexes.ofConversation(t.conversation)
	hits, err := project.Search(ctx, query.Text, limit)
	if err != nil {
		return nil, nil, err
	}
	for _, hit := range hits {
		if slices.Contains(newest, hit.Path) {
			first = append(first, hit)
		} else if slices.Contains(all, hit.Path) {
			others = append(others, hit)
		}
	}
	for _, name := range newest {
		beginning, err := project.Beginning(name, max(1, limit/2/len(newest)))
		if err != nil {
			return nil, nil, err
		}
		first = append(first, beginning...)
	}
	return first, others, nil
}

// indexedAttachments names those of the messages that were not withdrawn. They count as newest until the model has replied.
func indexedAttachments(events []event.Event) (newest, all []string) {
	for _, ev := range event.Visible(events) {
		switch payload := ev.Payload.(type) {
		case *event.Assistant:
			newest = nil
		case *event.User:
			for _, a := range payload.Attachments {
				if a.Indexed {
					newest, all = append(newest, a.Name), append(all, a.Name)
				}
			}
		}
	}
	return newest, all
}
