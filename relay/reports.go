package relay

import (
	"sync"
	"sync/atomic"
	"time"
)

// awaitedReports holds the pushes that one workspace client has yet to answer. The zero value is ready for use.
type awaitedReports struct {
	// waiting maps a push's ID to the channel for its report.
	waiting sync.Map
	lastID  atomic.Int64
}

// deliver ignores a report that nobody waits for.
func (a *awaitedReports) deliver(id int64, report any) {
	if reports, ok := a.waiting.LoadAndDelete(id); ok {
		reports.(chan any) <- report
	}
}

// askWorkspace pushes what encode makes of a new ID to a workspace client, and waits for its report.
func askWorkspace[Report any](client *connection, timeout time.Duration, encode func(id int64) []byte) (report Report, answered bool) {
	id, reports := client.reports.lastID.Add(1), make(chan any, 1)
	client.reports.waiting.Store(id, reports)
	defer client.reports.waiting.Delete(id)
	client.send(encode(id))
	select {
	case reported := <-reports:
		report, answered = reported.(Report)
	case <-client.ctx.Done():
	case <-time.After(timeout):
	}
	return report, answered
}
