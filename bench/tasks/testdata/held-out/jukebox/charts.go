package jukebox

// PlaysByArtist counts how often each artist was played.
func PlaysByArtist(played []Song) map[string]int {
	plays := map[string]int{}
	for _, s := range played {
		plays[s.Artist]++
	}
	return plays
}
