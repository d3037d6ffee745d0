package trails

import "fmt"

// Listing is a walk's line in the printed programme.
func Listing(r Route) string {
	return fmt.Sprintf("%s, %.1f km", r.Name, float64(r.Length())/1000)
}
