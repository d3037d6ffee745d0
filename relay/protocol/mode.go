package protocol

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// SetMode changes a conversation's mode. Only its workspace client may choose auto.
const SetMode Method[ConversationMode, None] = "mode.set"

// ModeKnown tells a workspace client the mode in the log: after each change, and ahead of a turn's calls.
// A client that does not accept that mode answers with [SetMode].
const ModeKnown Push[ConversationMode] = "mode"

type ConversationMode struct {
	Conversation string     `json:"conversation"`
	Mode         event.Mode `json:"mode"`
	// Resumes is that of the last [event.ModeChange]. Only the host sets it.
	Resumes bool `json:"resumes,omitempty"`
}

var (
	ErrAutoElsewhere = problem.Define("auto_elsewhere",
		"Auto mode can be turned on only at the workspace: choose it there.",
		"Le mode auto ne s’active que depuis l’espace de travail : choisissez-le là-bas.")
	ErrPlanOutdated = problem.Define("plan_outdated",
		"The conversation has moved on since that plan: read what is new, then approve again.",
		"La conversation a avancé depuis ce plan : lisez la suite, puis approuvez de nouveau.")
)
