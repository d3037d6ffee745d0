package relay

import (
	"os"
	"path/filepath"

	"myai-relay/agentloop"
	"myai-relay/relay/protocol"
)

// readAttachments turns what came with a message into what the log keeps. An empty model is the default one.
func (s *session) readAttachments(_ *conversation, _ string, attached []protocol.Attached) ([]agentloop.Attachment, error) {
	attachments := make([]agentloop.Attachment, len(attached))
	for i, a := range attached {
		attachments[i] = agentloop.Attachment{Name: a.Name, Language: a.Language, Text: a.Text}
		if a.Upload != "" {
			content, err := s.server.uploads.read(s.device.ID, a.Upload, a.Name)
			if err != nil {
				return nil, err
			}
			attachments[i].Text = string(content)
		}
	}
	return attachments, nil
}

func (t *turn) Image(hash string) ([]byte, error) {
	return os.ReadFile(filepath.Join(t.folder(), hash))
}
