package telegram

import (
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/gateway/telegram/rich"
)

var blockedWording = map[event.BlockKind]phrase{
	event.BlockedRead:      {"The sandbox blocked reading %s", "Le bac à sable a bloqué la lecture de %s"},
	event.BlockedSecret:    {"Secrets were withheld from the output of %s", "Des secrets ont été retirés de la sortie de %s"},
	event.BlockedWrite:     {"The sandbox blocked a change: %s", "Le bac à sable a bloqué une modification : %s"},
	event.BlockedNetwork:   {"The sandbox blocked a connection: %s", "Le bac à sable a bloqué une connexion : %s"},
	event.BlockedRunsLater: {"A new file could have run something later, so it was renamed: %s", "Un nouveau fichier pouvait déclencher une exécution plus tard ; il a été renommé : %s"},
}

var askToRunOutside = phrase{
	"If the command needs that, ask me to run it outside the sandbox.",
	"Si la commande en a besoin, demandez-moi de l’exécuter hors du bac à sable.",
}

var commandsRan = phrase{
	"Commands: %d sandboxed, %d with full rights",
	"Exécutions : %d dans le bac à sable, %d avec tous les droits",
}

// noteCommand counts a command that ran. The calls that read its output carry a report too.
func (t *turn) noteCommand(result *event.ToolResult) {
	switch {
	case result.Sandbox == nil || result.Status == event.StatusRefused || t.tools[result.Call] != "run_command":
	case result.Sandbox.Confined:
		t.confined++
	default:
		t.unconfined++
	}
}

// commandRights tells how a turn's commands ran, since Telegram has no card for each of them.
func (c *chat) commandRights(t *turn) []outgoing {
	if t.confined+t.unconfined == 0 {
		return nil
	}
	return []outgoing{silentRemark(c.text(commandsRan, t.confined, t.unconfined))}
}

// blocked tells what the sandbox kept a command from doing, if anything.
func (c *chat) blocked(report *event.SandboxReport) []outgoing {
	if report == nil || len(report.Blocked) == 0 {
		return nil
	}
	var lines []string
	for _, each := range report.Blocked {
		if wording, known := blockedWording[each.Kind]; known {
			lines = append(lines, c.text(wording, rich.Reveal(each.Target)))
		}
	}
	return []outgoing{silentRemark(strings.Join(append(lines, c.text(askToRunOutside)), "\n"))}
}
