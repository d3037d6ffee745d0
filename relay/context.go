package relay

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
	"myai-relay/codebase"
	"myai-relay/relay/protocol"
)

const (
	// defaultContextTimeout is how long a turn waits for the workspace's files. It then starts without them.
	defaultContextTimeout = 2 * time.Second
	// indexLimit is how many chunks are asked of an index.
	indexLimit = 8
	// maxBeginnings is the most files that can be attached one by one and still be meant by "this document".
	maxBeginnings = 3
)

func reportContext(from *connection, report protocol.ContextReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}

// Search needs no check of rights: only a device that may act on a conversation can start its turn.
func (t *turn) Search(ctx context.Context, query agentloop.Query) ([]event.Chunk, error) {
	first, others, err := t.searchAttachments(ctx, query, indexLimit)
	if err != nil {
		return nil, err
	}
	var indexed []codebase.Hit
	if project := t.workspaceProject(); project != nil {
		if indexed, err = project.Search(ctx, query.Text, indexLimit); err != nil {
			return nil, err
		}
	}
	if len(indexed) > 0 {
		report, _ := t.askForContext(ctx, protocol.ContextOrder{Reader: query.Reader, Indexed: pathsOf(indexed)})
		indexed = readable(indexed, report)
	}
	chunks := chunksOf(slices.Concat(first, codebase.Alternate(others, indexed)), "")
	return chunks[:min(len(chunks), indexLimit)], nil
}

func (t *turn) Gather(ctx context.Context, query agentloop.Query, budget prompt.RetrievalBudget) (agentloop.Gathered, error) {
	request := codebase.ParseRequest(query.Text)
	var first, others, indexed, beginnings []codebase.Hit
	var err error
	if !query.NoIndex {
		first, others, err = t.searchAttachments(ctx, query, indexLimit)
	}
	gathered := agentloop.Gathered{Chunks: chunksOf(first, event.ChunkNamed)}
	if err != nil || request.IsSmallTalk() {
		return gathered, err
	}
	if !query.NoIndex {
		if indexed, beginnings, err = t.searchProject(ctx, query.Text); err != nil && ctx.Err() == nil {
			t.server.log.Warn("Could not search @codebase", "error", err) // The workspace can still be asked.
		}
	}
	report, client := t.askForContext(ctx, protocol.ContextOrder{
		Reader: query.Reader, Text: query.Text, Needles: request.Needles, Symbols: request.Symbols,
		Indexed: pathsOf(slices.Concat(beginnings, indexed)),
	})

	found := codebase.Findings{Files: report.Searched, FilesWith: report.FilesWith, Indexed: readable(indexed, report), HasSubject: len(first) > 0}
	for _, file := range report.Files {
		found.Candidates = append(found.Candidates, codebase.Candidate(file))
	}
	var selected []event.Chunk
	for _, e := range request.Select(found, codebase.Budget{Named: budget.Named, Other: budget.Other, Tokens: prompt.EstimateTokens}) {
		source := event.Source{Path: e.Path, Start: e.Start, End: e.End}
		selected = append(selected, event.Chunk{Source: source, Text: e.Text, Whole: e.Whole, Reason: event.ChunkReason(e.Reason)})
	}
	starts := wantedBeginnings(readable(beginnings, report), query.Text, selected)
	gathered.Chunks = slices.Concat(gathered.Chunks, starts, selected, chunksOf(others, event.ChunkSearch))
	if client != nil {
		gathered.Shown = func(sources []event.Source) {
			client.send(protocol.ContextShown.Encode(protocol.ShownContext{ID: report.ID, Conversation: t.id, Sources: sources}))
		}
	}
	return gathered, nil
}

// workspaceProject returns nil for a plain chat.
func (t *turn) workspaceProject() *codebase.Project {
	t.server.mu.Lock()
	summary := t.summary
	t.server.mu.Unlock()
	if summary.Owner == "" {
		return nil
	}
	return t.server.indexes.ofWorkspace(summary.Owner, summary.WorkspaceID)
}

// searchProject returns the attached index's hits, and the beginnings of the files that were attached one by one.
func (t *turn) searchProject(ctx context.Context, text string) (hits, beginnings []codebase.Hit, err error) {
	project := t.workspaceProject()
	if project == nil {
		return nil, nil, nil
	}
	if hits, err = project.Search(ctx, text, indexLimit); err != nil {
		return nil, nil, err
	}
	files, err := project.SingleFiles()
	if len(files) > maxBeginnings {
		files = slices.DeleteFunc(files, func(file string) bool { return !names(text, file) })
	}
	for _, file := range files {
		beginning, err := project.Beginning(file, max(1, indexLimit/2/len(files)))
		if err != nil {
			return nil, nil, err
		}
		beginnings = append(beginnings, beginning...)
	}
	return hits, beginnings, err
}

func names(text, file string) bool { return strings.Contains(text, path.Base(file)) }

// wantedBeginnings keeps those of the files that a message names. If it names nothing, as with
// "summarise this", it may mean any file of which the search found no part.
func wantedBeginnings(beginnings []codebase.Hit, text string, selected []event.Chunk) []event.Chunk {
	namesOther := slices.ContainsFunc(selected, func(c event.Chunk) bool { return c.Reason != event.ChunkSearch })
	return slices.DeleteFunc(chunksOf(beginnings, event.ChunkNamed), func(beginning event.Chunk) bool {
		covers := func(c event.Chunk) bool {
			return c.Path == beginning.Path && (c.Reason == event.ChunkNamed || c.Start <= beginning.End && c.End >= beginning.Start)
		}
		return namesOther && !names(text, beginning.Path) || slices.ContainsFunc(selected, covers)
	})
}

// askForContext returns the report of the client that holds the lease, and its connection if it answered.
func (t *turn) askForContext(ctx context.Context, asked protocol.ContextOrder) (protocol.ContextReport, *connection) {
	var client *connection
	t.server.mu.Lock()
	if holder := t.holderLocked(); holder != nil && holder.offer.FindsContext {
		client = holder.connection
	}
	timeout := t.server.contextTimeout
	t.server.mu.Unlock()
	if client == nil {
		// The index holds only what the workspace's rules let through. An agent or a command may have narrower ones.
		if asked.Agent != "" || asked.Typed != "" {
			return protocol.ContextReport{}, nil
		}
		return protocol.ContextReport{Readable: asked.Indexed}, nil
	}
	answer := make(chan protocol.ContextReport, 1)
	go func() {
		report, _ := askWorkspace[protocol.ContextReport](client, timeout, func(id int64) []byte {
			asked.ID, asked.Conversation = id, t.id
			return protocol.ContextAsked.Encode(asked)
		})
		answer <- report
	}()
	select {
	case report := <-answer:
		if report.ID != 0 && textBytes(report.Files) <= protocol.MaxContextBytes {
			return report, client
		}
	case <-ctx.Done():
	}
	return protocol.ContextReport{}, nil
}

func textBytes(files []protocol.ContextFile) (total int) {
	for _, file := range files {
		total += len(file.Text)
	}
	return total
}

func pathsOf(hits []codebase.Hit) (paths []string) {
	for _, hit := range hits {
		if !slices.Contains(paths, hit.Path) {
			paths = append(paths, hit.Path)
		}
	}
	return paths
}

func readable(hits []codebase.Hit, report protocol.ContextReport) []codebase.Hit {
	return slices.DeleteFunc(hits, func(hit codebase.Hit) bool { return !slices.Contains(report.Readable, hit.Path) })
}

// chunksOf drops repeats.
func chunksOf(hits []codebase.Hit, reason event.ChunkReason) (chunks []event.Chunk) {
	for _, hit := range hits {
		chunk := event.Chunk{Source: event.Source{Path: hit.Path, Start: hit.Start, End: hit.End}, Text: hit.Text, Reason: reason}
		if !slices.Contains(chunks, chunk) {
			chunks = append(chunks, chunk)
		}
	}
	return chunks
}
