package station

// Warmest returns the highest temperature, or 0 if there are no readings.
func Warmest(readings []Reading) float64 {
	if len(readings) == 0 {
		return 0
	}
	warmest := readings[0].Celsius
	for _, r := range readings {
		if r.Celsius > warmest {
			warmest = r.Celsius
		}
	}
	return warmest
}
