package station

import "fmt"

// Label is what the kitchen display shows for a reading.
func Label(r Reading) string {
	return fmt.Sprintf("%s: %.1f C / %.0f F", r.Sensor, r.Celsius, Fahrenheit(r.Celsius))
}
