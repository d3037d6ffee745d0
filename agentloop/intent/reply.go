package intent

import (
	"regexp"
	"strings"
)

var (
	announces = regexp.MustCompile(`(?i)(?:^|[.!:] |\n)(?:now,? |next,? |first,? )?(?:let me|let's|i(?:'ll| will| am going to|'m going to| need to)|je vais) ` +
		`(?:now |first |just |go ahead and )?(?:make|edit|fix|add|change|update|write|create|apply|read|open|look|check|run|search|start|try|implement|modify|use|` +
		`modifier|corriger|ajouter|lire|lancer|créer|chercher)\b[^\n.!?]*(?:\.\w[^\n.!?]*)*(?:[.:…]|\.\.\.)?$`)
	changeWords = regexp.MustCompile(`(?i)\b(?:updat|chang|modif|add(?:ed|ing)?\b|creat|fix|implement|replac|remov|delet|renam|ajout|corrig)`)
	declines    = regexp.MustCompile(`(?i)\b(?:already|no changes?|nothing to|unrelated|not related|sans rapport|not (?:needed|necessary)|cannot|can't|couldn't|could not|unable|won't|` +
		`does not exist|doesn't exist|déjà|aucun(?:e)? (?:changement|modification)|impossible|ne (?:peux|trouve) pas)`)
)

// Announces reports whether a reply ends by saying what the model is about to do.
func Announces(reply string) bool {
	reply = strings.TrimSpace(reply)
	last := reply[strings.LastIndexByte(reply, '\n')+1:]
	return announces.MatchString(last) && !strings.Contains(last, " if ")
}

// ShowsCode reports whether a reply holds a block of code.
func ShowsCode(reply string) bool { return strings.Contains(reply, "```") }

// Declines reports whether a reply asks the user something, or says why nothing was changed.
func Declines(reply string) bool {
	return !ShowsCode(reply) && (strings.HasSuffix(strings.TrimSpace(reply), "?") || declines.MatchString(reply))
}

// SpeaksOfChange reports whether a reply may be describing a change.
func SpeaksOfChange(reply string) bool { return ShowsCode(reply) || changeWords.MatchString(reply) }
