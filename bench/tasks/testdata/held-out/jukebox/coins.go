package jukebox

// CreditsFor returns how many songs the coins in the slot pay for.
func CreditsFor(cents int) int {
	return cents / 50
}
