package trails

// KitList returns what each walker has to carry.
func KitList(f Forecast) []string {
	items := []string{"map", "water", "waterproof"}
	if f.Celsius < 5 {
		items = append(items, "gloves")
	}
	return items
}
