package jukebox

import (
	"path"
	"slices"
)

var audioExtensions = []string{".mp3", ".ogg", ".wav"}

// Scan returns the songs among the files of the music folder.
func Scan(files []string) []Song {
	var songs []Song
	for _, file := range files {
		if slices.Contains(audioExtensions, path.Ext(file)) {
			songs = append(songs, FromFile(file))
		}
	}
	return songs
}
