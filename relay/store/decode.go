package store

import (
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"myai-relay/agentloop/event"
)

const eventsPerDecoder = 1000

// DecodeLog reads a conversation's events. A long log is spread over the processor's cores,
// since decoding it is most of the wait when a conversation opens.
func DecodeLog(encoded []json.RawMessage) ([]event.Event, error) {
	events := make([]event.Event, len(encoded))
	var decoders errgroup.Group
	for first := 0; first < len(encoded); first += eventsPerDecoder {
		decoders.Go(func() (err error) {
			for i := first; i < min(first+eventsPerDecoder, len(encoded)) && err == nil; i++ {
				events[i], err = DecodeEvent(int64(i+1), encoded[i])
			}
			return err
		})
	}
	return events, decoders.Wait()
}
