package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"myai-relay/codebase"
	"myai-relay/codebase/attachment"
	"myai-relay/relay/protocol"
)

const maxPathBytes = 4096

// indexes holds what clients attached: as @codebase, or to a message for which it was too long.
type indexes struct {
	server    *Server
	store     *codebase.Store
	documents attachment.Reader
}

func newIndexes(s *Server) *indexes {
	return &indexes{
		server:    s,
		store:     codebase.NewStore(filepath.Join(s.options.StateDir, "projects"), s.loop),
		documents: attachment.Reader{CacheDir: filepath.Join(s.options.StateDir, "cache", "pdf")},
	}
}

func (p *indexes) close() {
	if err := p.store.Close(); err != nil {
		p.server.log.Warn("Could not close @codebase", "error", err)
	}
}

// ofWorkspace is keyed by the device, so no request can name another device's project.
func (p *indexes) ofWorkspace(device, workspace string) *codebase.Project {
	return p.store.Project(device + "/" + workspace)
}

func (p *indexes) ofConversation(c *conversation) *codebase.Project {
	return p.store.ProjectIn(filepath.Join(c.folder(), "indexed"))
}

// forgetConversation lets go of a deleted conversation's folder.
func (p *indexes) forgetConversation(c *conversation) {
	if err := p.ofConversation(c).Delete(); err != nil {
		p.server.log.Warn("Could not delete a conversation's attachments", "error", err)
	}
}

// forgetDevice erases the projects of a revoked device, which can no longer detach them itself.
func (p *indexes) forgetDevice(device string) error {
	workspaces, err := p.workspacesOf(device)
	for _, workspace := range workspaces {
		err = errors.Join(err, p.ofWorkspace(device, workspace).Delete())
	}
	return err
}

// workspacesOf names those that have attachments.
func (p *indexes) workspacesOf(device string) (workspaces []string, err error) {
	keys, err := p.store.Keys()
	for _, key := range keys {
		if workspace, own := strings.CutPrefix(key, device+"/"); own {
			workspaces = append(workspaces, workspace)
		}
	}
	return workspaces, err
}

// indexRequests keeps the index of each workspace up to date.
type indexRequests struct{ *Server }

func (r indexRequests) handlers() []handler {
	return []handler{
		query(protocol.GetIndex, r.getIndex).inBackground(),
		command(protocol.AttachPath, r.attachPath).inBackground(),
		command(protocol.DetachPath, r.detachPath).inBackground(),
		query(protocol.CompareManifest, r.compareManifest).inBackground(),
		// Plain batches stay on the reading goroutine, which keeps them in order.
		bulk(protocol.StoreFiles, r.storeFiles).inBackgroundIf(func(request protocol.Envelope) bool { return len(request.Body) == 0 }),
		query(protocol.ListIndexes, r.listIndexes).inBackground().forAdmins(),
	}
}

func (r indexRequests) getIndex(from *connection, params protocol.IndexRef) (protocol.Index, error) {
	r.indexes.ofWorkspace(from.device.ID, params.Workspace).MarkUsed() // A client asks each time that it connects.
	paths, digest, err := r.indexes.ofWorkspace(from.device.ID, params.Workspace).Digest()
	return protocol.Index{Paths: append([]string{}, paths...), Digest: digest}, err
}

func (r indexRequests) attachPath(from *connection, params protocol.IndexPath) error {
	if err := checkPath(params.Path); err != nil {
		return err
	}
	return r.indexes.ofWorkspace(from.device.ID, params.Workspace).Attach(oneLine(params.Name, maxTitleBytes), params.Path)
}

func (r indexRequests) detachPath(from *connection, params protocol.IndexPath) error {
	return r.indexes.ofWorkspace(from.device.ID, params.Workspace).Detach(r.ctx, params.Path)
}

func (r indexRequests) compareManifest(from *connection, page protocol.ManifestPage) (protocol.MissingFiles, error) {
	if len(page.Files) > protocol.MaxPageFiles {
		return protocol.MissingFiles{}, errTooManyInPage
	}
	files := make([]codebase.File, len(page.Files))
	previous := page.After
	for i, file := range page.Files {
		if checkPath(file.Path) != nil || file.Path <= previous || !sha256Hex.MatchString(file.Hash) {
			return protocol.MissingFiles{}, protocol.ErrBadRequest.With(fmt.Sprintf("the manifest is malformed or out of order at %.80q", file.Path))
		}
		files[i], previous = codebase.File{Path: file.Path, Hash: file.Hash}, file.Path
	}
	missing, err := r.indexes.ofWorkspace(from.device.ID, page.Workspace).Compare(from.ctx, page.After, files, page.Last)
	return protocol.MissingFiles{Paths: append([]string{}, missing...)}, err
}

var errTooManyInPage = protocol.ErrBadRequest.With(fmt.Sprintf("one request names more than the limit of %d files", protocol.MaxPageFiles))

func (r indexRequests) storeFiles(from *connection, batch protocol.FileBatch, body []byte) (stored protocol.StoredFiles, err error) {
	if max(len(batch.Files), len(batch.Removed)) > protocol.MaxPageFiles {
		return stored, errTooManyInPage
	}
	files := make([]codebase.File, len(batch.Files))
	for i, file := range batch.Files {
		if file.Size < 0 || file.Size > len(body) {
			return stored, protocol.ErrBadRequest.With("the batch is shorter than its files")
		}
		if files[i], err = r.readBatchFile(from, file, body[:file.Size]); err != nil {
			return stored, err
		}
		body = body[file.Size:]
	}
	stored.Files, err = r.indexes.ofWorkspace(from.device.ID, batch.Workspace).Put(from.ctx, files, batch.Removed)
	return stored, err
}

func (r indexRequests) readBatchFile(from *connection, file protocol.BatchFile, data []byte) (codebase.File, error) {
	if err := checkPath(file.Path); err != nil {
		return codebase.File{}, err
	}
	if len(data) > protocol.MaxIndexedFileBytes {
		return codebase.File{}, protocol.ErrBadRequest.With(fmt.Sprintf("%s is larger than the limit of %d MiB for an indexed file",
			oneLine(file.Path, maxTitleBytes), protocol.MaxIndexedFileBytes>>20))
	}
	if file.Upload == "" {
		return codebase.File{Path: file.Path, Hash: hashOf(data), Text: codebase.IndexableText(file.Path, data)}, nil
	}
	data, err := r.uploads.read(from.device.ID, file.Upload, file.Path)
	if err != nil {
		return codebase.File{}, err
	}
	text, err := r.extractText(from.ctx, file.Path, data)
	if from.ctx.Err() == nil { // After a drop the client asks again, and need not upload again.
		r.uploads.discard(from.device.ID, []protocol.Attached{{Upload: file.Upload}})
	}
	return codebase.File{Path: file.Path, Hash: file.Upload, Text: text}, err
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// checkPath is not about safety: the host keeps paths as text, and never opens them.
func checkPath(path string) error {
	if path == "" || len(path) > maxPathBytes || strings.ContainsRune(path, 0) {
		return protocol.ErrBadRequest.With(fmt.Sprintf("a path needs 1 to %d bytes, none of them zero", maxPathBytes))
	}
	return nil
}

func (r indexRequests) listIndexes(_ *connection, _ protocol.None) ([]protocol.IndexSummary, error) {
	store := r.indexes.store
	keys, err := store.Keys()
	if err != nil {
		return nil, err
	}
	devices, err := r.store.Devices()
	if err != nil {
		return nil, err
	}
	list := []protocol.IndexSummary{}
	for _, device := range devices {
		for _, key := range keys {
			if !strings.HasPrefix(key, device.ID+"/") || store.Project(key).IsPruned() {
				continue
			}
			summary, err := store.Project(key).Summary()
			if err != nil {
				return nil, err
			}
			list = append(list, protocol.IndexSummary{
				Name: summary.Name, Device: device.Name, Paths: append([]string{}, summary.Paths...), Files: summary.Files, Bytes: summary.Bytes,
			})
		}
	}
	return list, nil
}
