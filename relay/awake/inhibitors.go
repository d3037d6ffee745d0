package awake

// Inhibitors are, by system, the commands that hold off sleep until their input closes. The first that
// works is used. The workspace client has the same table, which tsgen writes. Windows has no such program.
var Inhibitors = map[string][][]string{
	"darwin": {{"caffeinate", "-i", "cat"}},
	// Outside a desktop session, polkit may grant only the weaker lock.
	"linux": {systemdInhibit("idle:sleep"), systemdInhibit("idle")},
}

func systemdInhibit(what string) []string {
	return []string{"systemd-inhibit", "--what=" + what, "--who=My_AI Relay", "--why=A turn is running", "cat"}
}
