package main

import (
	"regexp"
	"strings"
)

var (
	// pmsetSleep finds the minutes until sleep in the settings for mains power.
	pmsetSleep = regexp.MustCompile(`(?s)AC Power:.*?\n\s*sleep\s+(\d+)`)
	// powercfg's labels are translated, but its last two values are always for mains power and for the battery.
	powercfgSleep = regexp.MustCompile(`0x([0-9a-fA-F]{8})\s[^\n]*\n?[^\n]*0x[0-9a-fA-F]{8}$`)
)

// checkSleep finds out whether the machine sleeps when idle on mains power. The
// host holds off sleep during a turn, but cannot be reached once it has begun.
func checkSleep(system string, ask func(program string, args ...string) string) finding {
	var known, sleeps bool
	var fix string
	switch system {
	case "darwin":
		known, sleeps = isNonZero(pmsetSleep, ask("pmset", "-g", "custom"))
		fix = "sudo pmset -c sleep 0"
	case "windows":
		known, sleeps = isNonZero(powercfgSleep, ask("powercfg", "/query", "SCHEME_CURRENT", "SUB_SLEEP", "STANDBYIDLE"))
		fix = "powercfg /change standby-timeout-ac 0"
	default:
		masked := strings.HasPrefix(ask("systemctl", "is-enabled", "suspend.target"), "masked")
		action := ask("gsettings", "get", "org.gnome.settings-daemon.plugins.power", "sleep-inactive-ac-type")
		known, sleeps = masked || action != "", !masked && (action == "'suspend'" || action == "'hibernate'")
		fix = "sudo systemctl mask sleep.target suspend.target hibernate.target"
	}
	switch {
	case !known:
		return found(caution, "sleep", "Its settings could not be read. If this machine sleeps when idle, run `%s`.", fix)
	case sleeps:
		return found(caution, "sleep", "This machine sleeps when idle, and cannot be reached then: run `%s`.", fix)
	}
	return found(fine, "sleep", "This machine stays awake on mains power.")
}

func isNonZero(number *regexp.Regexp, output string) (matched, nonZero bool) {
	match := number.FindStringSubmatch(output)
	if match == nil {
		return false, false
	}
	return true, strings.Trim(match[1], "0") != ""
}
