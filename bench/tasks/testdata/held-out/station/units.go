package station

// Fahrenheit converts from degrees Celsius.
func Fahrenheit(celsius float64) float64 {
	return celsius*9/5 + 32
}

// Kelvin converts from degrees Celsius.
func Kelvin(celsius float64) float64 {
	return celsius + 273.15
}
