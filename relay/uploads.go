package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"myai-relay/relay/protocol"
)

// uploadLifetime is how long a file waits for the message that it belongs to.
const uploadLifetime = 24 * time.Hour

var (
	sha256Hex  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	uploadName = regexp.MustCompile(`^\w+-[0-9a-f]{64}$`)
)

// uploads holds files, whole or in part, until a message claims them. A file's
// length is how far its upload has got, so an upload outlasts a restart of the host.
type uploads struct {
	dir string
	mu  sync.Mutex
}

func (u *uploads) path(device, hash string) (string, error) {
	if !sha256Hex.MatchString(hash) {
		return "", protocol.ErrBadRequest.With("an upload is named by its SHA-256, in lower-case hex")
	}
	return filepath.Join(u.dir, device+"-"+hash), nil
}

// uploadRequests receives files in chunks.
type uploadRequests struct{ *Server }

func (r uploadRequests) handlers() []handler {
	return []handler{
		bulk(protocol.Upload, r.upload).forGateways(),
		query(protocol.ReadDocument, r.readDocument).inBackground(),
	}
}

func (r uploadRequests) upload(from *connection, params protocol.UploadParams, chunk []byte) (progress protocol.UploadProgress, err error) {
	if params.Size > protocol.MaxAttachmentBytes {
		return progress, protocol.ErrBadRequest.With(fmt.Sprintf("the file is larger than the limit of %d MiB", protocol.MaxAttachmentBytes>>20))
	}
	if params.Offset < 0 || params.Offset > params.Size-int64(len(chunk)) {
		return progress, protocol.ErrBadRequest.With("the chunk lies outside its file")
	}
	path, err := r.uploads.path(from.device.ID, params.Hash)
	if err != nil {
		return progress, err
	}
	progress.Received, err = r.uploads.write(path, params.Offset, chunk)
	return progress, err
}

// write stores a chunk unless it would leave a gap, and returns the file's length.
func (u *uploads) write(path string, offset int64, chunk []byte) (int64, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if err := os.MkdirAll(u.dir, 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil || offset > length {
		return length, err
	}
	_, err = file.WriteAt(chunk, offset)
	return max(length, offset+int64(len(chunk))), err
}

// read returns a file that a device has uploaded whole. name is for the error.
func (u *uploads) read(device, hash, name string) ([]byte, error) {
	path, err := u.path(device, hash)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if sum := sha256.Sum256(content); err != nil || hex.EncodeToString(sum[:]) != hash {
		os.Remove(path)
		return nil, protocol.ErrAttachmentIncomplete.With(oneLine(name, maxTitleBytes))
	}
	return content, nil
}

// discard deletes the uploads of a message that is now in the log.
func (u *uploads) discard(device string, attachments []protocol.Attached) {
	for _, attached := range attachments {
		if path, err := u.path(device, attached.Upload); err == nil {
			os.Remove(path)
		}
	}
}

// sweep deletes the uploads that no message came for, and nothing else: the state
// folder may be one in which the user already had an "uploads" folder.
func (u *uploads) sweep() {
	entries, _ := os.ReadDir(u.dir) // It need not exist.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && uploadName.MatchString(entry.Name()) && time.Since(info.ModTime()) > uploadLifetime {
			os.Remove(filepath.Join(u.dir, entry.Name()))
		}
	}
}
