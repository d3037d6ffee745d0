package carpark

const (
	graceMinutes = 10
	centsPerHour = 180
	dailyLimit   = 1400
)

// Fee returns the price of a stay in cents. An hour that was begun counts in full.
func Fee(minutes int) int {
	if minutes <= graceMinutes {
		return 0
	}
	hours := (minutes + 59) / 60
	return min(hours*centsPerHour, dailyLimit)
}
