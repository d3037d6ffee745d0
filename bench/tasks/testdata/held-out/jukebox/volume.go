package jukebox

const (
	dayVolume   = 85
	nightVolume = 45
)

// Volume returns the level at which to play, given the level asked for and the hour of the day.
func Volume(asked, hour int) int {
	limit := dayVolume
	if hour >= 22 || hour < 7 {
		limit = nightVolume
	}
	return max(0, min(asked, limit))
}
