package relay

import (
	"errors"

	"myai-relay/agentloop/event"
	"myai-relay/codebase/attachment"
	"myai-relay/relay/protocol"
)

// readDocument serves read_file, so that documents have one reader.
func (r uploadRequests) readDocument(from *connection, params protocol.DocumentParams) (protocol.DocumentText, error) {
	data, err := r.uploads.read(from.device.ID, params.Upload, params.Name)
	if err != nil {
		return protocol.DocumentText{}, err
	}
	text, err := r.extractText(from.ctx, params.Name, data)
	if from.ctx.Err() == nil { // After a drop the client asks again, and need not upload again.
		r.uploads.discard(from.device.ID, []protocol.Attached{{Upload: params.Upload}})
	}
	return protocol.DocumentText{Text: text}, err
}

// withPictureKept moves the picture of an outcome from the workspace's uploads to the conversation.
// The log names only pictures that are there, so one that cannot be kept fails the call.
func (t *turn) withPictureKept(device string, outcome event.Outcome) event.Outcome {
	if outcome.Image == "" {
		return outcome
	}
	if err := t.keepUploadedPicture(device, outcome.Image); err != nil {
		t.server.log.Warn("Could not keep a picture that a tool read", "error", err)
		return event.Outcome{Status: event.StatusError, Output: "The host could not keep the picture, so it cannot be shown."}
	}
	return outcome
}

func (t *turn) keepUploadedPicture(device, hash string) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	defer t.server.uploads.discard(device, []protocol.Attached{{Upload: hash}})
	if _, err := t.picture(hash); err == nil {
		return nil
	}
	data, err := t.server.uploads.read(device, hash, "the picture")
	if err != nil {
		return err
	}
	if t.deleted || !attachment.IsImage(data) {
		return errors.New("it is no picture, or its conversation is gone")
	}
	return t.storePicture(hash, data)
}
