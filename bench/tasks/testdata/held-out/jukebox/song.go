// Package jukebox runs the music in a cafe.
package jukebox

import (
	"path"
	"strings"
)

// A Song is one recording.
type Song struct {
	Artist  string
	Title   string
	Seconds int
}

// FromFile names a song after a file such as "music/Nina Simone - Sinnerman.mp3".
func FromFile(file string) Song {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	artist, title, ok := strings.Cut(name, " - ")
	if !ok {
		return Song{Artist: "Unknown", Title: name}
	}
	return Song{Artist: artist, Title: title}
}
