//nolint:misspell // Half of it is French.
package protocol

import "myai-relay/agentloop/problem"

// Streams.
var (
	ErrStreamLost = problem.Define("stream_lost",
		"The rest of the reply is lost, because the host stopped or the link was down too long: ask again.",
		"La suite de la réponse est perdue, car l’hôte s’est arrêté ou la liaison a été coupée trop longtemps : redemandez.")
	ErrStreamTooLarge = problem.Define1("stream_too_large",
		"The request is over the limit of {limit} MiB: send less at once.",
		"La demande dépasse la limite de {limit} Mio : envoyez-en moins à la fois.")
	ErrTooManyStreams = problem.Define("too_many_streams",
		"This device has too many requests under way: wait for some to end.",
		"Cet appareil a trop de demandes en cours : attendez que certaines se terminent.")
	ErrTurnRunning = problem.Define("fill_yields",
		"The model is at work on a turn: completion comes back afterwards.",
		"Le modèle travaille sur un tour : la complétion reviendra ensuite.")
)

// The pass-through.
var (
	ErrPathNotCarried = problem.Define1("path_not_carried",
		"The endpoint does not carry {request}: manage the models on the host itself.",
		"Le point d’accès ne transmet pas {request} : gérez les modèles sur l’hôte.")
	ErrBodyInvalid = problem.Define1("body_invalid",
		"The request's body is not one plain JSON object ({detail}): correct the program that sent it.",
		"Le corps de la demande n’est pas un simple objet JSON ({detail}) : corrigez le programme qui l’envoie.")
	ErrCloudModel = problem.Define1("cloud_model_refused",
		"{model} is a cloud model, so the prompt would leave the host: choose a model that runs there.",
		"{model} est un modèle cloud, et la demande quitterait l’hôte : choisissez un modèle qui y tourne.")
	ErrAddressRefused = problem.Define1("address_refused",
		"The model server may not fetch the address in {field}: send the content itself, as a data: URL or in base64.",
		"Le serveur du modèle ne peut pas lire l’adresse dans {field} : envoyez le contenu, en URL data: ou en base64.")
	ErrServerTool = problem.Define1("server_tool_refused",
		"{tool} would make the model server reach the network: turn that off in the program that asked.",
		"{tool} ferait accéder le serveur du modèle au réseau : désactivez-le dans le programme qui le demande.")
	ErrUnloadRefused = problem.Define("unload_refused",
		"The endpoint does not unload models: use the host's console.",
		"Le point d’accès ne décharge pas les modèles : utilisez la console de l’hôte.")

	// ModelDisturbed is a notice in a running turn.
	ModelDisturbed = problem.Define2("model_disturbed",
		"Another program on {device} is using {model}. The model server may reload this conversation's model, which slows the turn.",
		"Un autre programme sur {device} utilise {model}. Le serveur peut recharger le modèle de cette conversation, ce qui ralentit le tour.")
)
