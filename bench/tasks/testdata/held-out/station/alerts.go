package station

import "fmt"

const (
	frostBelow = 2.0
	heatAbove  = 34.0
)

// Alert returns a warning about a reading, or "" if all is well.
func Alert(r Reading) string {
	switch {
	case r.Celsius < frostBelow:
		return fmt.Sprintf("frost at %s", r.Sensor)
	case r.Celsius > heatAbove:
		return fmt.Sprintf("heat at %s", r.Sensor)
	}
	return ""
}
