package prompt

import (
	"cmp"
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

func undoText(undo *event.Undo) string {
	text := "[The user undid earlier changes. Back as they were: "
	if undo.Redo {
		text = "[The user brought back changes that they had undone. Changed again: "
	}
	text += cmp.Or(strings.Join(undo.Restored, ", "), "no files")
	if undo.More > 0 {
		text += fmt.Sprintf(", and %d more", undo.More)
	}
	text += "."
	if len(undo.Kept) > 0 {
		text += " Not restored: " + strings.Join(undo.Kept, ", ") + "."
	}
	return text + " Read a file again before you edit it.]"
}
