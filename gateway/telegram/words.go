//nolint:misspell // Half of it is French.
package telegram

import (
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

type language string

const (
	english language = "en"
	french  language = "fr"
)

// languageOf takes a tag such as fr-CA.
func languageOf(tag string) language {
	if base, _, _ := strings.Cut(tag, "-"); base == string(french) {
		return french
	}
	return english
}

// A phrase is a format in each language.
type phrase struct{ en, fr string }

func (p phrase) in(spoken language, args ...any) string {
	if spoken == french {
		return fmt.Sprintf(p.fr, args...)
	}
	return fmt.Sprintf(p.en, args...)
}

// Commands and sessions.
var (
	greeting          = phrase{"This is My_AI Relay: write to me, and the agent answers.", "Ici My_AI Relay : écrivez-moi, et l’agent répond."}
	helpIntro         = phrase{"Any text goes to the agent. Telegram’s servers can read this chat.", "Tout texte est transmis à l’agent. Les serveurs de Telegram peuvent lire cette discussion."}
	setUp             = phrase{"You are on the allow-list. Once the host has been started again, send /start.", "Vous êtes sur la liste autorisée. Une fois l’hôte relancé, envoyez /start."}
	unknownCommand    = phrase{"There is no such command: /help lists them.", "Cette commande n’existe pas : /aide les liste."}
	unknownEvent      = phrase{"An event of an unknown type (%s) is not shown.", "Un événement de type inconnu (%s) n’est pas affiché."}
	onlyText          = phrase{"Only text reaches the agent from here, so that was not sent.", "Seul le texte parvient à l’agent depuis ici : ceci n’a pas été envoyé."}
	staleButton       = phrase{"This button is out of date.", "Ce bouton est périmé."}
	noSession         = phrase{"No session is open: write to start a chat, or use /new.", "Aucune session ouverte : écrivez pour discuter, ou utilisez /new."}
	noSessions        = phrase{"There is no session yet: write to start a chat, or use /new.", "Il n’y a pas encore de session : écrivez pour discuter, ou utilisez /new."}
	plainChat         = phrase{"Chat", "Discussion"}
	sessionIn         = phrase{"Session in %s", "Session dans %s"}
	ready             = phrase{"ready", "prête"}
	atWork            = phrase{"at work", "en cours"}
	openHere          = phrase{"open here", "ouverte ici"}
	waitingForYou     = phrase{"waiting for you", "vous attend"}
	outOfReach        = phrase{"out of reach", "hors d’atteinte"}
	statusLines       = phrase{"Model: %s\nWindow: %s", "Modèle : %s\nFenêtre : %s"}
	windowUnused      = phrase{"nothing used yet", "encore vide"}
	nothingToCompact  = phrase{"There is nothing to compact yet.", "Il n’y a encore rien à compacter."}
	nothingToStop     = phrase{"Nothing is running.", "Rien n’est en cours."}
	turnIsRunning     = phrase{"A turn is running: wait for it, or /stop it.", "Un tour est en cours : attendez-le, ou arrêtez-le avec /stop."}
	whereTo           = phrase{"Open a chat, or a session in which workspace?", "Ouvrir une discussion, ou une session dans quel espace de travail ?"}
	noSuchWorkspace   = phrase{"No workspace of that name is shared with Telegram.", "Aucun espace de travail de ce nom n’est partagé avec Telegram."}
	opened            = phrase{"%s: write your first message.", "%s : écrivez votre premier message."}
	joined            = phrase{"Now following “%s”.", "Vous suivez « %s »."}
	handedOver        = phrase{"“%s” was handed over to Telegram.", "« %s » a été confiée à Telegram."}
	handedOverAndOpen = phrase{"“%s” was handed over to Telegram. What you write now goes there.", "« %s » a été confiée à Telegram. Ce que vous écrivez y est désormais envoyé."}
	sessionClosed     = phrase{"The session is closed. /sessions can reopen it.", "La session est fermée. /sessions permet de la rouvrir."}
	closedElsewhere   = phrase{"The session was deleted or taken back on another device. Your next message starts a new chat.", "La session a été supprimée ou reprise sur un autre appareil. Votre prochain message ouvrira une nouvelle discussion."}
	notSent           = phrase{"That was not sent: the session was deleted, or its workspace no longer hands it over. Hand it over again, or use /new.", "Ceci n’a pas été envoyé : la session a été supprimée, ou son espace de travail ne la confie plus. Confiez-la de nouveau, ou utilisez /new."}
	drivenFromHere    = phrase{"Driven from here", "Pilotées d’ici"}
	otherSessions     = phrase{"From other devices", "Depuis d’autres appareils"}
)

// Browsing.
var (
	chooseProject = phrase{"Which workspace?", "Quel espace de travail ?"}
	nothingShared = phrase{"No workspace is shared with Telegram. In VS Code, run “Share this workspace with a device”.", "Aucun espace de travail n’est partagé avec Telegram. Dans VS Code, lancez « Partager cet espace de travail avec un appareil »."}
	empty         = phrase{"It is empty.", "C’est vide."}
	folderCut     = phrase{"Only the first %d entries are listed: /view takes the path of any other.", "Seules les %d premières entrées sont listées : /voir accepte le chemin des autres."}
	fileCut       = phrase{"The file goes on, past what the workspace sends at once.", "Le fichier continue au-delà de ce que l’espace de travail envoie en une fois."}
)

// Turns.
var (
	thinking       = phrase{"Thinking", "Réfléchit"}
	runningTool    = phrase{"Running %s", "Exécute %s"}
	fromElsewhere  = phrase{"From another device", "Depuis un autre appareil"}
	compacted      = phrase{"Compacted: %s → %s tokens.", "Compactée : %s → %s jetons."}
	outputShed     = phrase{"Old tool output was dropped.", "D’anciens résultats d’outils ont été retirés."}
	summary        = phrase{"Summary", "Résumé"}
	windowFilling  = phrase{"The window is %d%% full (%s / %s). Older parts will be compacted as needed, or now with /compact.", "La fenêtre est pleine à %d %% (%s / %s). Le début sera compacté au besoin, ou tout de suite avec /compacter."}
	rewound        = phrase{"The session was reset to an earlier message on another device. The agent has forgotten what followed it.", "La session a été ramenée à un message antérieur depuis un autre appareil. L’agent a oublié la suite."}
	redone         = phrase{"Redone at the workspace: %s", "Rétabli dans l’espace de travail : %s"}
	undone         = phrase{"Undone at the workspace: %s", "Annulé dans l’espace de travail : %s"}
	modelChanged   = phrase{"The model is now %s.", "Le modèle est désormais %s."}
	changedFiles   = phrase{"Changed: %s", "Modifié : %s"}
	sideFor        = phrase{"For · %s", "Pour · %s"}
	sideAgainst    = phrase{"Against · %s", "Contre · %s"}
	noSides        = phrase{"That question has no two sides to argue.", "Cette question n’oppose pas deux positions."}
	endedInSilence = phrase{"Done, with nothing to say.", "Terminé, sans commentaire."}
)

// Approvals and questions.
var (
	inFolder         = phrase{"In %s", "Dans %s"}
	answerThere      = phrase{"This cannot be approved from Telegram: answer at the workspace.", "Ceci ne peut pas être approuvé depuis Telegram : répondez dans l’espace de travail."}
	answerHeld       = phrase{"The workspace is offline. It will get this answer when it is back.", "L’espace de travail est hors ligne. Il recevra cette réponse à son retour."}
	allowed          = phrase{"Allowed.", "Autorisé."}
	refused          = phrase{"Refused.", "Refusé."}
	lapsed           = phrase{"Refused: nobody answered for 15 minutes.", "Refusé : personne n’a répondu en 15 minutes."}
	settledElsewhere = phrase{"That no longer waits for an answer.", "Ceci n’attend plus de réponse."}
	planQuestion     = phrase{"Carry out this plan? Or write what to change in it.", "Exécuter ce plan ? Sinon, écrivez ce qu’il faut y changer."}
	planThere        = phrase{"This plan cannot be approved from Telegram: approve it at the workspace, or write what to change in it.", "Ce plan ne peut pas être approuvé depuis Telegram : approuvez-le dans l’espace de travail, ou écrivez ce qu’il faut y changer."}
	planApproval     = phrase{"I approve the plan. Carry it out.", "J’approuve le plan. Exécute-le."}
	stillPlanning    = phrase{"Nothing will be changed: write to get another plan.", "Rien ne sera modifié : écrivez pour obtenir un autre plan."}
	typeAnswer       = phrase{"Type your answer.", "Saisissez votre réponse."}
	pickOrType       = phrase{"Pick one, or type your own answer.", "Choisissez, ou saisissez votre propre réponse."}
	tickOrType       = phrase{"Tick at least one and press Done, or type your own answer.", "Cochez au moins une case puis Valider, ou saisissez votre propre réponse."}
)

// Tasks.
var (
	noTask         = phrase{"This session is not a worker’s task: /new opens one in a folder that a worker shares.", "Cette session n’est pas une tâche : /new en ouvre une dans un dossier qu’un exécutant partage."}
	taskOnBranch   = phrase{"%s runs this task on the branch %s. /task shows its diff.", "%s exécute cette tâche sur la branche %s. /tache montre ses différences."}
	taskInPlace    = phrase{"%s runs this task in the folder itself. /task shows its diff.", "%s exécute cette tâche dans le dossier même. /tache montre ses différences."}
	taskLacks      = phrase{"Its worktree lacks %s: start the worker with --setup to install that.", "Son arbre de travail n’a pas %s : lancez l’exécutant avec --setup pour l’installer."}
	taskClosed     = phrase{"The task is %s.", "La tâche est %s."}
	nothingChanged = phrase{"The task has changed nothing.", "La tâche n’a rien modifié."}
)

// Buttons.
var (
	mergeButton       = phrase{"Merge", "Fusionner"}
	discardButton     = phrase{"Discard", "Abandonner"}
	newButton         = phrase{"New", "Nouvelle"}
	sessionsButton    = phrase{"Sessions", "Sessions"}
	projectsButton    = phrase{"Projects", "Projets"}
	openButton        = phrase{"Open", "Ouvrir"}
	upButton          = phrase{"↑ Up", "↑ Remonter"}
	sessionHereButton = phrase{"New session here", "Nouvelle session ici"}
	continueButton    = phrase{"Continue", "Continuer"}
	allowButton       = phrase{"Allow once", "Autoriser une fois"}
	refuseButton      = phrase{"Refuse", "Refuser"}
	approveButton     = phrase{"Approve the plan", "Approuver le plan"}
	doneButton        = phrase{"Done", "Valider"}
)

func phaseWording(phase event.Phase) phrase {
	switch phase {
	case event.PhaseQueued:
		return phrase{"Waiting for the model", "Attend le modèle"}
	case event.PhaseReading:
		return phrase{"Reading", "Lit"}
	case event.PhaseWriting:
		return phrase{"Writing", "Écrit"}
	case event.PhaseRetrying:
		return phrase{"Trying the model again", "Relance le modèle"}
	case event.PhaseCompacting:
		return phrase{"Compacting", "Compacte"}
	case event.PhaseWorkspaceAway:
		return phrase{"Waiting for the workspace", "Attend l’espace de travail"}
	}
	return phrase{"Working", "Travaille"}
}

func endWording(reason event.EndReason) phrase {
	switch reason {
	case event.EndStopped:
		return phrase{"Stopped.", "Arrêté."}
	case event.EndCutShort:
		return phrase{"The answer was cut short.", "La réponse a été tronquée."}
	case event.EndInterrupted:
		return phrase{"The host stopped during this turn.", "L’hôte s’est arrêté pendant ce tour."}
	case event.EndStepLimit:
		return phrase{"The turn reached its limit of steps.", "Le tour a atteint sa limite d’étapes."}
	case event.EndLooping:
		return phrase{"The agent was going in circles, so it was stopped.", "L’agent tournait en rond : il a été arrêté."}
	case event.EndNotDone:
		return phrase{"The model did not make the change.", "Le modèle n’a pas fait la modification."}
	case event.EndCheckFailed:
		return phrase{"The check did not pass, so the work is not done.", "La vérification n’a pas réussi : le travail n’est pas terminé."}
	}
	return phrase{"The turn failed.", "Le tour a échoué."}
}

func taskWording(state protocol.TaskState) phrase {
	switch state {
	case protocol.TaskWorking:
		return atWork
	case protocol.TaskNeedsYou:
		return waitingForYou
	case protocol.TaskReady:
		return ready
	case protocol.TaskMerged:
		return phrase{"merged", "fusionnée"}
	case protocol.TaskDiscarded:
		return phrase{"discarded", "abandonnée"}
	}
	return phrase{"failed", "en échec"}
}

func checkWording(result event.CheckResult) phrase {
	switch result {
	case event.CheckPassed:
		return phrase{"Check passed: %s", "Vérification réussie : %s"}
	case event.CheckFailed:
		return phrase{"Check failed: %s", "Vérification échouée : %s"}
	}
	return phrase{"Check not run on these changes: %s", "Modifications non vérifiées : %s"}
}

func approvalWording(reason protocol.ApprovalReason) phrase {
	switch reason {
	case protocol.AskEdit:
		return phrase{"Allow this change?", "Autoriser cette modification ?"}
	case protocol.AskCommand:
		return phrase{"Run this command? It runs with your full rights.", "Exécuter cette commande ? Elle dispose de tous vos droits."}
	case protocol.AskInput:
		return phrase{"Type this into the running command? It acts with that command’s rights.", "Saisir ceci dans la commande en cours ? La saisie agit avec les droits de cette commande."}
	case protocol.AskRead:
		return phrase{"Allow reading this?", "Autoriser cette lecture ?"}
	case protocol.AskSecret:
		return phrase{"This file may hold secrets. Allow access?", "Ce fichier peut contenir des secrets. Autoriser l’accès ?"}
	case protocol.AskRunsLater:
		return phrase{"This file can make something run later. Allow this change?", "Ce fichier peut déclencher une exécution plus tard. Autoriser cette modification ?"}
	case protocol.AskHost:
		return phrase{"A command in the sandbox wants to connect to this host. Allow it?", "Une commande du bac à sable veut se connecter à cet hôte. Autoriser ?"}
	case protocol.AskUnconfined:
		return phrase{"Run this command outside the sandbox? It runs with your full rights.", "Exécuter cette commande hors du bac à sable ? Elle dispose de tous vos droits."}
	case protocol.AskMCP:
		return phrase{"Call this MCP tool? Its server acts outside the sandbox.", "Appeler cet outil MCP ? Son serveur agit hors du bac à sable."}
	case protocol.AskWeb:
		return phrase{"Read this web page? The site sees the whole address.", "Lire cette page web ? Le site voit l’adresse entière."}
	case protocol.AskPrivate:
		return phrase{"This address is on the workspace’s own machine or private network. Read it?", "Cette adresse est sur la machine de l’espace de travail ou sur son réseau privé. La lire ?"}
	case protocol.AskOutside:
		return phrase{"This is outside the workspace. Allow it?", "Ceci est hors de l’espace de travail. Autoriser ?"}
	}
	return phrase{"Allow this?", "Autoriser ceci ?"}
}
