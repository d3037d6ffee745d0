package carpark

import "fmt"

// StreetSign is the text on the board beside the entrance.
func StreetSign(free int) string {
	return fmt.Sprintf("%d SPACES", free)
}

// PayScreen is the text on the pay machine.
func PayScreen(minutes int) string {
	cents := Fee(minutes)
	return fmt.Sprintf("Please pay %d.%02d", cents/100, cents%100)
}
