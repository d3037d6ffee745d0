package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"myai-relay/relay/disk"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// These begin the names of folders in the state folder.
const (
	replacedPrefix = "replaced-"
	damagedPrefix  = "damaged-"
	// stagingFolder holds what a restore or a repair is about to put in place.
	stagingFolder = "staging.tmp"
)

// diskKinds says what the entries at the top of the state folder hold. Any other is [protocol.DiskOther].
var diskKinds = map[protocol.DiskKind][]string{
	protocol.DiskConversations: {databaseFile + "*", "search.db*"},
	protocol.DiskAttachments:   {"attachments", "uploads"},
	protocol.DiskIndexes:       {"projects"},
	protocol.DiskCaches:        {"cache", "search"},
	protocol.DiskKeptCopies:    {replacedPrefix + "*", damagedPrefix + "*"},
}

// storedFolders are the folders that hold what users stored. So does each file beside them, unless it is passing.
var storedFolders = []string{"attachments", "projects", "tunnels"}

// passing matches what the host makes again, and the earlier states that it keeps. A backup leaves them out.
var passing = []string{
	addressFile, consoleFile, "*.lock", "*.log", "*.tmp", "*.db-*", "windows.json", "search.db",
	"cache", "search", "uploads", replacedPrefix + "*", damagedPrefix + "*", "tunnels/cloudflared*",
	"projects/*/index", "projects/*/contents/*.db-*", "attachments/*/indexed/index", "attachments/*/indexed/contents/*.db-*",
}

// matchesAny takes a path from the top of the state folder, with forward slashes.
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The patterns are well formed.
		return matched
	})
}

// usage lists the kinds of data that take any room, the largest first.
func (d stateDir) usage() (usage protocol.DiskUsage) {
	usage.Folder, usage.Parts = string(d), []protocol.DiskPart{}
	usage.FreeBytes, _ = disk.Free(string(d))
	entries, _ := os.ReadDir(string(d)) // What cannot be read is not counted.
	sizes := map[protocol.DiskKind]int64{}
	for _, entry := range entries {
		kind := protocol.DiskOther
		for candidate, patterns := range diskKinds {
			if matchesAny(patterns, entry.Name()) && entry.Name() != databaseFile+store.ReserveSuffix {
				kind = candidate
			}
		}
		sizes[kind] += disk.Size(d.path(entry.Name()))
	}
	for kind, bytes := range sizes {
		if bytes > 0 {
			usage.Parts = append(usage.Parts, protocol.DiskPart{Kind: kind, Bytes: bytes})
		}
	}
	slices.SortFunc(usage.Parts, func(a, b protocol.DiskPart) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return usage
}

func formatBytes(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// whatToFree is the end of a sentence about a disk that is full, or nearly so.
func (d stateDir) whatToFree() string {
	advice := "free some room on that disk, for example with \"ollama rm\" on a model that you no longer use"
	entries, _ := os.ReadDir(string(d))
	var spare []string
	for _, entry := range entries {
		if !matchesAny(slices.Concat(diskKinds[protocol.DiskCaches], diskKinds[protocol.DiskKeptCopies], []string{"uploads"}), entry.Name()) {
			continue
		}
		if bytes := disk.Size(d.path(entry.Name())); bytes > 0 {
			spare = append(spare, fmt.Sprintf("%s (%s)", d.path(entry.Name()), formatBytes(bytes)))
		}
	}
	if len(spare) > 0 {
		advice += ", or delete what the host does not need: " + strings.Join(spare, ", ")
	}
	return advice
}

// explain adds the way out to an error that comes from a damaged database or from a full disk.
func (d stateDir) explain(err error) error {
	if store.IsDamaged(err) {
		return fmt.Errorf("the database is damaged (%w): run \"myai-relay repair\", which recovers what it can and keeps the original, or put a backup in place with \"myai-relay restore\"", err)
	}
	if free, unknown := disk.Free(string(d)); store.IsDiskFailure(err) && unknown == nil && free < lowDiskBytes {
		return fmt.Errorf("the disk of %s is full: %s", d, d.whatToFree())
	}
	return err
}
