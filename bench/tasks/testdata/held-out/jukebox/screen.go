package jukebox

import "fmt"

// Clock writes a length as minutes and seconds, such as "3:07".
func Clock(seconds int) string {
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// NowPlaying is the line on the screen above the counter.
func NowPlaying(s Song) string {
	return fmt.Sprintf("%s by %s (%s)", s.Title, s.Artist, Clock(s.Seconds))
}
