package problem

// What ends a turn, or one side of a debate.
var (
	StepLimit = Define1("step_limit",
		"The turn paused after {steps} steps: choose Continue to go on.",
		"Le tour s’est arrêté après {steps} étapes : choisissez Continuer pour le poursuivre.")
	Looping = Define("looping",
		"The model kept repeating the same call: tell it what to try instead, or choose another model.",
		"Le modèle répétait le même appel : dites-lui quoi essayer d’autre, ou choisissez un autre modèle.")
	EmptyReplies = Define("empty_replies",
		"The model's replies were empty: rephrase the request, or choose another model.",
		"Les réponses du modèle étaient vides : reformulez la demande, ou choisissez un autre modèle.")
	NoArgument = Define("no_argument",
		"The model made no argument: retry, or choose another model.",
		"Le modèle n’a donné aucun argument : réessayez, ou choisissez un autre modèle.")
	PictureLost = Define1("picture_lost",
		"An attached picture cannot be read ({detail}): send /compact to go on without it.",
		"Une image jointe est illisible ({detail}) : envoyez /compact pour continuer sans elle.")
	DebatePictureLost = Define1("debate_picture_lost",
		"An attached picture cannot be read ({detail}): ask again without it.",
		"Une image jointe est illisible ({detail}) : reposez la question sans elle.")
	PromptOverflow = Define("prompt_overflow",
		"The prompt does not fit the model's window: send /compact, or start a new chat.",
		"La demande dépasse la fenêtre du modèle : envoyez /compact, ou commencez une autre conversation.")
	WindowTooSmall = Define2("window_too_small",
		"The window of {model}, {window} tokens, is too small for the instructions and tools: choose another model, or raise the window on the host.",
		"La fenêtre de {model}, de {window} jetons, est trop petite pour les instructions et les outils : choisissez un autre modèle, ou agrandissez-la sur l’hôte.")
	MessageTooLong = Define1("message_too_long",
		"The message is too long for the window of {model}: shorten it, or choose a model with a larger window.",
		"Le message est trop long pour la fenêtre de {model} : raccourcissez-le, ou choisissez un modèle à plus grande fenêtre.")
	MessageNeedsRoom = Define3("message_needs_room",
		"The message needs about {tokens} tokens, and {model} has room for {room}: shorten it, or attach the long part as a file so that it is searched.",
		"Le message demande environ {tokens} jetons, et {model} en accepte {room} : raccourcissez-le, ou joignez la partie longue en fichier pour qu’elle soit indexée.")
	NothingToCompact = Define("nothing_to_compact",
		"There is nothing to compact yet: send a message first.",
		"Il n’y a encore rien à compacter : envoyez d’abord un message.")
)
