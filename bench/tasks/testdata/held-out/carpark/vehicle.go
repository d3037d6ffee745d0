// Package carpark runs a town-centre car park.
package carpark

import "strings"

// A Vehicle is what the sensors at the entrance report.
type Vehicle struct {
	Plate    string
	HeightCm int
	Electric bool
}

// NormalPlate gives a number plate the form in which plates are compared.
func NormalPlate(plate string) string {
	return strings.ToUpper(strings.ReplaceAll(plate, " ", ""))
}
