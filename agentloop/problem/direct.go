package problem

// Requests that belong to no conversation.
var (
	ReplyOutOfRoom = Define("reply_out_of_room",
		"The reply was cut short, because the model's window is full: start a new chat, or send less.",
		"La réponse a été coupée, car la fenêtre du modèle est pleine : ouvrez une nouvelle discussion, ou envoyez-en moins.")
	ModelCannotFill = Define1("model_cannot_fill",
		"{model} cannot fill in the middle of a text: put a model that can on the host, such as qwen2.5-coder:1.5b-base.",
		"{model} ne sait pas compléter le milieu d’un texte : mettez sur l’hôte un modèle qui le sait, comme qwen2.5-coder:1.5b-base.")
)
