package trails

const (
	gustLimitKmh    = 65
	leastVisibility = 200
)

// A Forecast is the weather that is expected on the tops.
type Forecast struct {
	GustKmh    int
	Visibility int
	Celsius    int
}

// CalledOff reports whether the weather is too bad for a walk.
func CalledOff(f Forecast) bool {
	return f.GustKmh > gustLimitKmh || f.Visibility < leastVisibility
}
