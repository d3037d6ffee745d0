package problem

// The model server. {server} is "Ollama" or "The model server", and {detail} quotes it.
var (
	OllamaUnreachable = Define1("ollama_unreachable",
		"Ollama is not reachable at {address}: start it on the host with `ollama serve`, or give its address with --ollama.",
		"Ollama est injoignable à {address} : lancez-le sur l’hôte avec `ollama serve`, ou donnez son adresse avec --ollama.")
	ServerUnreachable = Define1("server_unreachable",
		"The model server is not reachable at {address}: start it on the host, or correct the address given with --openai.",
		"Le serveur du modèle est injoignable à {address} : lancez-le sur l’hôte, ou corrigez l’adresse donnée avec --openai.")
	ServerSilent = Define2("server_silent",
		"{server} at {address} does not answer: restart it.",
		"Le serveur du modèle, à {address}, ne répond pas : redémarrez-le.")
	ServerIncomplete = Define3("server_incomplete",
		"{server} at {address} gave no complete answer ({detail}): check its log and its address, then try again.",
		"Le serveur du modèle, à {address}, n’a pas donné de réponse complète ({detail}) : vérifiez son journal et son adresse, puis réessayez.")
	ServerDenied = Define3("server_denied",
		"{server} at {address} refused access ({detail}): check the address and the key in the host's configuration.",
		"Le serveur du modèle, à {address}, a refusé l’accès ({detail}) : vérifiez l’adresse et la clé dans la configuration de l’hôte.")
	ServerRefused = Define3("server_refused",
		"{server} at {address} refused the request ({detail}): check its address, or choose another model.",
		"Le serveur du modèle, à {address}, a refusé la demande ({detail}) : vérifiez son adresse, ou choisissez un autre modèle.")
	ServerMemory = Define2("server_memory",
		"{server} lacks the memory for this model ({detail}): choose a smaller model, or set a smaller window on the host.",
		"Le serveur manque de mémoire pour ce modèle ({detail}) : choisissez un modèle plus petit, ou réduisez la fenêtre sur l’hôte.")
	ServerLoading = Define1("server_loading",
		"{server} is still loading the model: try again in a moment, and check its log if this lasts.",
		"Le serveur charge encore le modèle : réessayez dans un instant, et consultez son journal si cela dure.")
	ServerBusy = Define2("server_busy",
		"{server} is busy ({detail}): try again in a moment.",
		"Le serveur du modèle est occupé ({detail}) : réessayez dans un instant.")
	ServerFailed = Define2("server_failed",
		"{server} failed ({detail}): check its log, then try again.",
		"Le serveur du modèle a échoué ({detail}) : consultez son journal, puis réessayez.")
	ServerNotOpenAI = Define1("server_not_openai",
		"{address} does not answer like an OpenAI-style server: correct the address given with --openai.",
		"{address} ne répond pas comme un serveur de type OpenAI : corrigez l’adresse donnée avec --openai.")
	ServerCannotUnload = Define("server_cannot_unload",
		"This kind of model server cannot be told to unload a model: do it in the server itself.",
		"Ce type de serveur ne décharge pas un modèle sur demande : faites-le dans le serveur lui-même.")
	ServerWithoutTools = Define("server_without_tools",
		"The model server has tool calls turned off: send the message again to use the prompted format.",
		"Les appels d’outils sont désactivés sur le serveur : renvoyez le message pour les décrire dans l’invite.")
)

// The model.
var (
	ModelNotInstalled = Define1("model_not_installed",
		"The model {model} is not installed: run `ollama pull {model}` on the host, or choose another model.",
		"Le modèle {model} n’est pas installé : lancez `ollama pull {model}` sur l’hôte, ou choisissez un autre modèle.")
	ModelNotDownloaded = Define2("model_not_downloaded",
		"Could not download {model} ({detail}): check the network, then run `ollama pull {model}`.",
		"Le téléchargement de {model} a échoué ({detail}) : vérifiez le réseau, puis lancez `ollama pull {model}`.")
	ModelNotListed = Define1("model_not_listed",
		"The model server has no model {model}: choose one of those that it lists.",
		"Le serveur n’a pas de modèle {model} : choisissez-en un dans sa liste.")
	NoChatModel = Define1("no_chat_model",
		"The model server at {address} has no local model that can chat: run `myai-relay doctor` on the host to choose one.",
		"Le serveur à {address} n’a aucun modèle local capable de converser : lancez `myai-relay doctor` sur l’hôte pour en choisir un.")
	ModelCannotChat = Define1("model_cannot_chat",
		"The model {model} cannot chat: choose another.",
		"Le modèle {model} ne sait pas converser : choisissez-en un autre.")
	ModelNeedsAccount = Define("model_needs_account",
		"This model needs an Ollama account: run `ollama signin` on the host, or choose a local model.",
		"Ce modèle demande un compte Ollama : lancez `ollama signin` sur l’hôte, ou choisissez un modèle local.")
	ModelWithoutTools = Define1("model_without_tools",
		"The model {model} has no tool support of its own: send the message again to use the prompted format.",
		"Le modèle {model} ne gère pas les outils de lui-même : renvoyez le message pour les décrire dans l’invite.")
	ModelWithoutVision = Define1("model_without_vision",
		"The model {model} cannot see pictures: choose one with vision, or send the message without the picture.",
		"Le modèle {model} ne voit pas les images : choisissez-en un qui les voit, ou envoyez le message sans l’image.")
	ModelLoading    = Define("model_loading", "The model is loading.", "Le modèle se charge.")
	ModelRepeating  = Define("model_repeating", "The model kept repeating itself.", "Le modèle se répétait.")
	EndlessThinking = Define("endless_thinking", "The model's thinking did not come to an end.", "La réflexion du modèle n’en finissait pas.")
)
