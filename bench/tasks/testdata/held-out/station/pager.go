package station

import "strings"

// PagerText shortens an alert for the pager gateway.
func PagerText(alert string) string {
	return strings.ToUpper(alert[:min(len(alert), 20)])
}
