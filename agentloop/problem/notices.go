package problem

// Notices, after which a turn goes on.
var (
	WindowFilling = Define1("window_filling",
		"This conversation fills {percent}% of the model's window. Older parts will be summarised soon; /compact does it now.",
		"La fenêtre de contexte est presque pleine. Le début sera bientôt résumé ; /compact le fait tout de suite.")
	PromptCut = Define2("prompt_cut",
		"The model server read only {read} of about {sent} tokens, so this answer may miss the start of the conversation: update the server, or set a smaller window in the host's configuration.",
		"Le serveur du modèle a tronqué la demande, et la réponse peut ignorer le début de la conversation : mettez le serveur à jour, ou réduisez la fenêtre dans la configuration de l’hôte.")
	ThinkingBudget = Define("thinking_budget",
		"Thinking used up the budget before the answer began: choose Continue, or ask for less at once.",
		"La réflexion a épuisé le budget avant le début de la réponse : choisissez Continuer, ou demandez moins à la fois.")
	Guided = Define("guided",
		"This model is small, or its tool calls have failed, so it is guided through the edits one file at a time.",
		"Ce modèle est petit, ou ses appels d’outils ont échoué : il est guidé dans les modifications, un fichier à la fois.")
)
