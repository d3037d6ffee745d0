package trails

const (
	minutesPerKm   = 12
	minutesPer100m = 10
)

// WalkingMinutes estimates the time on the move: so much for the distance, and more for the climb.
func WalkingMinutes(r Route) int {
	flat := r.Length() * minutesPerKm / 1000
	uphill := r.TotUp() * minutesPer100m / 100
	return flat + uphill
}
