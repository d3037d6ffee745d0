package agentloop

import (
	"cmp"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/problem"
)

const (
	// maxEmptyReplies is how many replies in a row may hold nothing before the turn fails.
	maxEmptyReplies = 3
	// maxLapses is how often in a row the model is asked again to act.
	maxLapses = 4
	// maxFailedChecks is the failure of the check that no longer goes back to the model.
	maxFailedChecks = 4
)

// endAfter returns how the turn ends with a reply, or nil if it goes on. Where the model stopped
// too soon, it marks the reply with a lapse, or adds the project's check to it as a call.
func (t *turn) endAfter(r *reply) *event.TurnEnd {
	t.catchUp()
	t.followCheck()
	_, waiting := t.log.Waiting()
	empty := len(r.Calls) == 0 && strings.TrimSpace(r.Text) == ""
	if t.emptyReplies++; !empty {
		t.emptyReplies = 0
	}
	switch {
	case len(r.Calls) > 0, waiting > r.Saw:
		return nil
	case r.Cut == event.CutLength:
		return &event.TurnEnd{Reason: event.EndCutShort}
	case empty && t.emptyReplies >= maxEmptyReplies:
		return event.NewTurnEnd(event.EndFailed, problem.EmptyReplies)
	case empty:
		return nil
	}
	if r.Lapse = t.lapseOf(r); r.Lapse != "" {
		if t.progress.lapses < maxLapses {
			return nil
		}
		if r.Lapse = ""; !t.progress.changed && t.asked() == intent.Change {
			return &event.TurnEnd{Reason: event.EndNotDone}
		}
	}
	// Tests that the model chose to run stand in for the project's command, but not for the user's.
	if p := &t.progress; p.unchecked && t.canCheck() && (t.isCheckRequired() || p.check == nil || p.check.Result == event.CheckNotRun) {
		r.Calls = []event.Call{t.checkCall()}
		return nil
	}
	return t.finished()
}

// lapseOf says how a reply without calls stops short of what was asked, if it does.
func (t *turn) lapseOf(r *reply) event.Lapse {
	p := &t.progress
	if len(t.log.Tools()) == 0 || !p.mayChange() || p.refused {
		return ""
	}
	asked := t.asked()
	// A change that leaves a required check failing is not made yet.
	isUndone := !p.changed || (p.isFailing() && t.isCheckRequired())
	switch {
	case r.hasUnrunCall && asked != intent.Answer:
		return event.LapseUnrun
	case intent.Announces(r.Text):
		return event.LapseAnnounced
	case !isUndone, asked != intent.Change, intent.Declines(r.Text), t.log.Workspace() == nil, !p.foundCode:
		return ""
	case intent.ShowsCode(r.Text), !p.ranCommand:
		return event.LapseDescribed
	}
	return ""
}

// asked is what the last message asks for. The text of a project's command is too long to tell.
func (t *turn) asked() intent.Kind {
	request := t.progress.request
	if !t.progress.mayChange() || request.Typed != "" {
		return intent.Answer
	}
	if _, known := t.intents[request]; !known {
		t.intents[request] = intent.Of(request.Text)
	}
	return t.intents[request]
}

// followCheck takes the project's check from the workspace's present offer: the user's own, else the test command.
// Until the workspace is there, the check with which the conversation began is still required. A message's check comes before both.
func (t *turn) followCheck() {
	switch offer, began := t.conversation.Offer(), t.log.Workspace(); {
	case began == nil:
	case t.progress.sentCheck != "":
		t.progress.checkCommand, t.requiredCheck = t.progress.sentCheck, t.progress.sentCheck
	case offer != nil:
		t.progress.checkCommand, t.requiredCheck, t.sawOffer = cmp.Or(offer.Check, offer.TestCommand), offer.Check, true
	case !t.sawOffer:
		t.progress.checkCommand, t.requiredCheck = began.Check, began.Check
	}
}

func (t *turn) isCheckRequired() bool { return t.requiredCheck != "" }

func (t *turn) canCheck() bool {
	return t.progress.checkCommand != "" && t.offers("run_command") && t.progress.mayChange()
}

func (t *turn) checkCall() event.Call {
	call := newCall("run_command", map[string]string{"command": t.progress.checkCommand})
	call.Check = true
	return call
}

// endAfterCheck returns how the turn ends if the host's check has just run, or nil if it goes on.
func (t *turn) endAfterCheck() *event.TurnEnd {
	p := &t.progress
	if !p.justChecked || t.log.HasWaiting() || (p.isFailing() && p.failedChecks < maxFailedChecks) {
		return nil
	}
	return t.finished()
}

// finished is the end of a turn whose model has no more to do.
func (t *turn) finished() *event.TurnEnd {
	p := &t.progress
	if t.isCheckRequired() && p.changed && (!p.hasPassed() || p.unchecked) {
		return &event.TurnEnd{Reason: event.EndCheckFailed}
	}
	return &event.TurnEnd{Reason: event.EndAnswered}
}
