// Package station collects the readings of a weather station.
package station

import (
	"fmt"
	"strconv"
	"strings"
)

// A Reading is one measurement of one sensor.
type Reading struct {
	Sensor  string
	Celsius float64
}

// ParseReading reads a line such as "roof,21.5".
func ParseReading(line string) (Reading, error) {
	sensor, value, ok := strings.Cut(line, ",")
	if !ok {
		return Reading{}, fmt.Errorf("no comma in %q", line)
	}
	celsius, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return Reading{}, fmt.Errorf("bad temperature in %q: %w", line, err)
	}
	return Reading{Sensor: sensor, Celsius: celsius}, nil
}
