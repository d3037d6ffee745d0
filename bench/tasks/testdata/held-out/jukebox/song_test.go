package jukebox

import "testing"

func TestScan(t *testing.T) {
	songs := Scan([]string{"music/Ayo - Harbour.mp3", "music/cover.jpg"})
	if len(songs) != 1 || songs[0].Artist != "Ayo" {
		t.Errorf("Scan = %v, want one song by Ayo", songs)
	}
}

func TestNowPlaying(t *testing.T) {
	if got, want := NowPlaying(Song{"Ayo", "Harbour", 187}), "Harbour by Ayo (3:07)"; got != want {
		t.Errorf("NowPlaying = %q, want %q", got, want)
	}
}
