package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// A command answers to both of its names, whatever the user's language.
type command struct {
	name, purpose phrase
	run           func(c *chat, argument string) error
}

// commands drives routing, help and the menu.
func commands() []command {
	return []command{
		{phrase{"new", "new"}, phrase{"Open a chat, or a session in a shared workspace", "Ouvrir une discussion, ou une session dans un espace partagé"}, (*chat).offerNew},
		{phrase{"sessions", "sessions"}, phrase{"Go back to a session", "Reprendre une session"}, bare((*chat).listSessions)},
		{phrase{"projects", "projets"}, phrase{"Browse the shared workspaces", "Parcourir les espaces de travail partagés"}, bare((*chat).listProjects)},
		{phrase{"view", "voir"}, phrase{"Read a file or a folder, given its path", "Lire un fichier ou un dossier, d’après son chemin"}, (*chat).view},
		{phrase{"status", "etat"}, phrase{"The model, and how full its window is", "Le modèle, et le remplissage de sa fenêtre"}, bare((*chat).status)},
		{phrase{"compact", "compacter"}, phrase{"Summarise the session to make room", "Résumer la session pour faire de la place"}, bare((*chat).compact)},
		{phrase{"task", "tache"}, phrase{"Read a task’s diff, and merge or discard it", "Lire les différences d’une tâche, et la fusionner ou l’abandonner"}, bare((*chat).reviewTask)},
		{phrase{"stop", "stop"}, phrase{"Stop the turn", "Arrêter le tour"}, bare((*chat).stopTurn)},
		{phrase{"end", "fin"}, phrase{"Close the session", "Fermer la session"}, bare((*chat).end)},
		{phrase{"start", "start"}, phrase{"Where things stand", "Où en sont les choses"}, bare((*chat).welcome)},
		{phrase{"help", "aide"}, phrase{"List the commands", "Lister les commandes"}, bare((*chat).help)}, //nolint:misspell // French.
	}
}

func bare(run func(*chat) error) func(*chat, string) error {
	return func(c *chat, _ string) error { return run(c) }
}

// parseCommand takes "/name@bot argument" apart. A text that begins with a path, such as /etc/hosts, is no command.
func parseCommand(text string) (name, argument string, ok bool) {
	rest, ok := strings.CutPrefix(text, "/")
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		rest, argument = rest[:end], strings.TrimSpace(rest[end:])
	}
	name, _, _ = strings.Cut(rest, "@")
	if !ok || name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "", "", false
	}
	return strings.NewReplacer("é", "e", "â", "a").Replace(strings.ToLower(name)), argument, true
}

func (c *chat) runCommand(name, argument string) error {
	for _, known := range commands() {
		if name == known.name.en || name == known.name.fr {
			return known.run(c, argument)
		}
	}
	c.say(c.text(unknownCommand))
	return nil
}

// menuLanguages starts with the menu for users of any other language.
var menuLanguages = []language{"", english, french}

func (c *chat) setMenu() {
	for _, spoken := range menuLanguages {
		params := bot.SetMyCommandsParams{Scope: &models.BotCommandScopeChat{ChatID: c.id}, LanguageCode: string(spoken)}
		for _, known := range commands() {
			params.Commands = append(params.Commands, models.BotCommand{Command: known.name.in(spoken), Description: known.purpose.in(spoken)})
		}
		c.out.jobs.add(func() error { return c.api.insist(c.ctx, method(c.api.SetMyCommands, params)) })
	}
}

// clearOtherMenus leaves no menu to strangers, nor to those known users who are no longer allowed.
func (g *gateway) clearOtherMenus(known []int64) {
	scopes := []models.BotCommandScope{&models.BotCommandScopeDefault{}, &models.BotCommandScopeAllPrivateChats{}}
	gone := slices.DeleteFunc(known, func(id int64) bool { return slices.Contains(g.options.AllowedUsers, id) })
	for _, id := range gone {
		scopes = append(scopes, &models.BotCommandScopeChat{ChatID: id})
	}
	for _, scope := range scopes {
		for _, spoken := range menuLanguages {
			params := bot.DeleteMyCommandsParams{Scope: scope, LanguageCode: string(spoken)}
			if err := g.api.insist(g.ctx, method(g.api.DeleteMyCommands, params)); isRefusal(err) {
				g.api.trouble("Telegram would not remove an old menu (%v). Its commands get no answer.", err)
			} else if err != nil {
				return
			}
		}
	}
	g.record(func(saved *savedState) {
		for _, id := range gone {
			delete(saved.Chats, id)
		}
		for _, id := range g.options.AllowedUsers {
			saved.chat(id)
		}
	})
}

func (c *chat) help() error {
	lines := []string{c.text(helpIntro), ""}
	for _, known := range commands() {
		lines = append(lines, "/"+c.text(known.name)+" · "+c.text(known.purpose))
	}
	c.say(strings.Join(lines, "\n"))
	return nil
}

func (c *chat) welcome() error {
	c.present(newCard(), remark(c.text(greeting)+"\n"+c.headline()), []button{
		{c.text(newButton), func() error { return c.offerNew("") }},
		{c.text(sessionsButton), c.listSessions},
		{c.text(projectsButton), c.listProjects},
	})
	c.setMenu() // Telegram takes no menu for a chat that its user has not opened yet.
	return nil
}

// headline is the state of the chat in one line.
func (c *chat) headline() string {
	s := c.session
	switch {
	case s == nil:
		return c.text(noSession)
	case !s.subscribed:
		return c.describe(s) + " · " + c.text(outOfReach)
	case s.waitsForUser():
		return c.describe(s) + " · " + c.text(waitingForYou)
	case s.isRunning():
		return c.describe(s) + " · " + c.phase(s)
	}
	return c.describe(s) + " · " + c.text(ready)
}

func (c *chat) describe(s *session) string {
	if s.workspace == "" {
		return c.text(plainChat)
	}
	return c.text(sessionIn, shorten(s.workspace, rowLetters))
}

func (c *chat) status() error {
	report := func(model string) {
		use := c.text(windowUnused)
		if s := c.session; s != nil && s.window > 0 {
			use = tokens(s.used) + " / " + tokens(s.window)
		}
		c.say(c.headline() + "\n" + c.text(statusLines, model, use))
	}
	if c.session != nil && c.session.model != "" {
		report(c.session.model)
		return nil
	}
	await(c, protocol.ListModels, protocol.None{}, func(list protocol.ModelList, err error) error {
		if err == nil {
			report(cmp.Or(list.Default, "?"))
		}
		return err
	})
	return nil
}

// tokens counts in the K of model windows, which is 1,024.
func tokens(count int) string {
	const k = 1024
	if count < k {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%dK", (count+k/2)/k)
}

func (c *chat) compact() error {
	s := c.session
	switch {
	case s == nil || s.start != nil:
		c.say(c.text(nothingToCompact))
	case s.isRunning():
		c.say(c.text(turnIsRunning))
	default:
		return tell(c, protocol.Compact, protocol.TurnParams{Conversation: s.id, After: s.seen})
	}
	return nil
}

func (c *chat) stopTurn() error {
	if !c.session.isRunning() {
		c.say(c.text(nothingToStop))
		return nil
	}
	return tell(c, protocol.Stop, protocol.StopParams{ID: c.session.id})
}

// phase words what a running turn is doing.
func (c *chat) phase(s *session) string {
	if s.live.Phase == event.PhaseTools && len(s.live.Calls) > 0 {
		return c.text(runningTool, s.tools[s.live.Calls[0].ID])
	}
	if slices.ContainsFunc(s.live.Streams, isThinking) && !slices.ContainsFunc(s.live.Streams, isText) {
		return c.text(thinking)
	}
	return c.text(phaseWording(s.live.Phase))
}

func isThinking(stream protocol.Stream) bool { return stream.Kind == event.StreamThinking }
func isText(stream protocol.Stream) bool     { return stream.Kind == event.StreamText }
