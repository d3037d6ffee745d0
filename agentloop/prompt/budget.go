package prompt

import (
	"cmp"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// Shares of the window, in percent.
const (
	// noticePercent is where the user is told that the window is filling.
	noticePercent = 80
	// promptPercent is the most that a prompt may take. The rest is for the reply.
	promptPercent = 85
)

// Shares of the room, in percent. The room is what a prompt may take beyond the system prompt and the tools.
const (
	// resultsPercent is for the results of one step.
	resultsPercent = 45
	// quotedPercent is for the attachments of one message.
	quotedPercent = 45
	// retrievalPercent is for what is retrieved for one message.
	retrievalPercent = 25
	// recentPercent is what compaction leaves untouched at the end of the prompt.
	recentPercent = 25
	// shedPercent is what may remain after shedding. Any more, and the next compaction
	// would soon follow; each one makes the server read the prompt again.
	shedPercent = 65
	// summaryPercent is for a summary.
	summaryPercent = 40
)

const (
	minResultTokens = 100
	// A server's count is believed within these multiples of the estimate.
	minScale, maxScale = 0.4, 4
	// minCutPrompt is less than any window. A count below it is not that of a prompt cut to fit one.
	minCutPrompt = 500
)

// Limit is how much of a window a prompt may take.
func Limit(window int) int { return window * promptPercent / 100 }

// Tokens is the size of the prompt as the server is expected to count it.
func (t *Transcript) Tokens() int { return t.scaled(t.body) }

// scaled is the expected size of a prompt whose entries are estimated at body.
func (t *Transcript) scaled(body int) int { return int(float64(t.fixed+body) * t.scale) }

// room is how much the entries may take, as estimated.
func (t *Transcript) room(window int) int {
	return int(float64(Limit(window))/t.scale) - t.fixed
}

// safeRoom is the room for new text, which may be denser than what the server has counted so far.
func (t *Transcript) safeRoom(window int) int {
	return min(t.room(window), Limit(window)-t.fixed)
}

// ResultBudget is how much each open call of the last step may bring. Its calls share one budget:
// a result takes what the earlier ones left, and little is kept for an edit's.
func (t *Transcript) ResultBudget(window int) int {
	left, sharing := t.safeRoom(window)*resultsPercent/100, 0
	for _, message := range t.lastStep.messages {
		switch {
		case message.Role != RoleTool:
		case message.Text != "":
			left -= EstimateTokens(message.Text)
		case message.Answers.Name == "edit_file" || message.Answers.Name == "write_file":
			left -= minResultTokens
		default:
			sharing++
		}
	}
	return max(left/max(sharing, 1), minResultTokens)
}

// QuotableTokens is how much the attachments of the message that follows events
// may take, by [EstimateTokens]. Events hold at least the [Start].
func QuotableTokens(events []event.Event, window int) int {
	var log Transcript
	log.CatchUp(events)
	return max(log.safeRoom(window)*quotedPercent/100, 0)
}

func (t *Transcript) calibrate(counted, estimated int) {
	if scale := float64(counted) / float64(estimated); scale >= minScale {
		t.scale = min(scale, maxScale)
	}
}

// EstimateUsage stands in for a server that reports no counts, so that the window's use still shows.
// The prompt's figure is the one that calibrate expects, and so teaches it nothing.
func (t *Transcript) EstimateUsage(step *event.Assistant) {
	if step.Usage.PromptTokens > 0 {
		return
	}
	body := t.body
	if nudge := nudgeAfter(t.entries); nudge != nil {
		body += nudge.tokens
	}
	step.Usage.PromptTokens = t.scaled(body)
	step.Usage.OutputTokens = cmp.Or(step.Usage.OutputTokens, stepEntry(step).tokens)
}

// Notices returns what the user should know of a step, given the request that it answers.
func (t *Transcript) Notices(request []Message, step *event.Assistant) []event.Payload {
	var notices []event.Payload
	usage := step.Usage
	if sent := t.cutPrompt(request, usage.PromptTokens); sent > 0 {
		notices = append(notices, event.NewNotice(problem.PromptCut.With(usage.PromptTokens, sent)))
	}
	if step.Cut == event.CutLength && step.Text == "" && step.Thinking != "" && len(step.Calls) == 0 {
		notices = append(notices, event.NewNotice(problem.ThinkingBudget))
	}
	if used := usage.PromptTokens + usage.OutputTokens; !t.toldFilling && used*100 >= usage.Window*noticePercent {
		notices = append(notices, event.NewNotice(problem.WindowFilling.With(min(100, used*100/usage.Window))))
	}
	return notices
}

// cutPrompt returns the estimated size of a request if the server counted far less, else zero.
func (t *Transcript) cutPrompt(request []Message, counted int) int {
	if counted < minCutPrompt || float64(counted) >= minScale*float64(t.fixed+t.body) {
		return 0
	}
	// Templates may leave out thinking, and pictures vary, so only text counts as evidence.
	sent := 0
	for _, message := range request {
		sent += EstimateTokens(message.Text)
	}
	if float64(counted) >= minScale*float64(sent) {
		return 0
	}
	return sent
}
