//nolint:misspell // Half of it is French.
package protocol

import "myai-relay/agentloop/problem"

const (
	pairAgain       = "run “myai-relay pair” on the host for a new one."
	pairAgainFrench = "lancez « myai-relay pair » sur l’hôte pour en obtenir une autre."
)

// These refuse a hello, and the host then closes the connection.
var (
	ErrInvitationUnknown = problem.Define("invitation_unknown",
		"The host does not know this connection string: "+pairAgain,
		"L’hôte ne connaît pas cette chaîne de connexion : "+pairAgainFrench)
	ErrInvitationExpired = problem.Define("invitation_expired",
		"This connection string has expired: "+pairAgain,
		"Cette chaîne de connexion a expiré : "+pairAgainFrench)
	ErrInvitationUsed = problem.Define("invitation_used",
		"Another device has already used this connection string: "+pairAgain,
		"Un autre appareil a déjà utilisé cette chaîne de connexion : "+pairAgainFrench)
	ErrRevoked = problem.Define("revoked",
		"This access was revoked, and its connection string with it: "+pairAgain,
		"Cet accès a été révoqué, ainsi que sa chaîne de connexion : "+pairAgainFrench)
	ErrNotPaired = problem.Define("not_paired",
		"This device is not paired with the host: run “myai-relay pair” there and use the string that it prints.",
		"Cet appareil n’est pas associé à l’hôte : lancez-y « myai-relay pair » et utilisez la chaîne affichée.")
)

// Any request.
var (
	// ErrBadRequest is for a fault of the client program, which no user can cause. Its detail is for developers.
	ErrBadRequest = problem.Define1("bad_request",
		"The host refused a malformed request ({detail}): update this client and the host.",
		"L’hôte a refusé une demande mal formée ({detail}) : mettez à jour ce client et l’hôte.")
	ErrUnknownMethod = problem.Define1("unknown_method",
		"The host does not know the request “{method}”: update myai-relay on the host.",
		"L’hôte ne connaît pas la demande « {method} » : mettez-y à jour myai-relay.")
	ErrAdminOnly = problem.Define("admin_only",
		"Only the host's console and command line can do this: run it on the host.",
		"Seules la console et la ligne de commande de l’hôte le peuvent : faites-le sur l’hôte.")
	ErrRestricted = problem.Define("restricted",
		"A guest or a gateway cannot do this: use one of the owner's devices.",
		"Un invité ou une passerelle ne peut pas le faire : utilisez un appareil du propriétaire.")
	ErrStorage = problem.Define1("storage",
		"The host could not use its storage ({detail}): check that its disk has room, then try again.",
		"L’hôte n’a pas pu utiliser son stockage ({detail}) : vérifiez qu’il reste de la place sur son disque, puis réessayez.")
	ErrDatabaseDamaged = problem.Define1("database_damaged",
		"The host's database is damaged ({detail}): run “myai-relay repair” on the host.",
		"La base de données de l’hôte est endommagée ({detail}) : lancez « myai-relay repair » sur l’hôte.")
)

// Devices.
var (
	ErrNoDevice = problem.Define1("no_device",
		"No paired device has the ID “{id}”: \"myai-relay devices\" lists them.",
		"Aucun appareil associé n’a l’identifiant « {id} » : « myai-relay devices » les liste.")
	ErrNotSuccessor = problem.Define1("not_successor",
		"“{id}” cannot take the conversations over: name another paired device, which is neither a guest nor a gateway.",
		"« {id} » ne peut pas reprendre les conversations : désignez un autre appareil associé, qui ne soit ni un invité ni une passerelle.")
	ErrNameEmpty = problem.Define("name_empty",
		"A device needs a name: type one.",
		"Un appareil doit avoir un nom : saisissez-en un.")
	ErrNoNotifications = problem.Define("no_notifications",
		`The host has no notification server for this device: set "notifications" in its config.toml, and use a paired device.`,
		"L’hôte n’a pas de serveur de notifications pour cet appareil : renseignez « notifications » dans son config.toml, et utilisez un appareil associé.")
)

// Conversations and messages.
var (
	ErrNoConversation = problem.Define("no_conversation",
		"This conversation no longer exists on the host: start a new chat.",
		"Cette conversation n’existe plus sur l’hôte : commencez-en une autre.")
	ErrLogReplaced = problem.Define("log_replaced",
		"A restore or a repair on the host has changed this conversation: open it again.",
		"Une restauration ou une réparation sur l’hôte a modifié cette conversation : rouvrez-la.")
	ErrTitleEmpty = problem.Define("title_empty",
		"A conversation needs a title: type one.",
		"Une conversation doit avoir un titre : saisissez-en un.")
	ErrNameTooLong = problem.Define1("name_too_long",
		"The name is longer than the limit of {limit} characters: shorten it.",
		"Le nom dépasse la limite de {limit} caractères : raccourcissez-le.")
	ErrWorkspaceAway = problem.Define("workspace_away",
		"The workspace is not connected to the host: try again once it is open and online.",
		"L’espace de travail n’est pas connecté à l’hôte : réessayez quand il sera ouvert et en ligne.")
	ErrBusy = problem.Define("busy",
		"A turn is running in this conversation: wait for it or stop it, then try again.",
		"Un tour est en cours dans cette conversation : attendez sa fin ou arrêtez-le, puis réessayez.")
	ErrMessageEmpty = problem.Define("message_empty",
		"The message is empty: type something first.",
		"Le message est vide : écrivez d’abord quelque chose.")
	ErrMessageTooLarge = problem.Define1("message_too_large",
		"The message is larger than the limit of {limit} MiB: attach the text as a file instead.",
		"Le message dépasse la limite de {limit} Mio : joignez plutôt le texte en fichier.")
	ErrNoMessage = problem.Define("no_message",
		"The message to edit is no longer in the conversation: send it as a new one.",
		"Le message à modifier n’est plus dans la conversation : envoyez-le comme un nouveau message.")
	ErrNoDebate = problem.Define("no_debate",
		"That debate is no longer in the conversation: ask the question again.",
		"Ce débat n’est plus dans la conversation : reposez la question.")
)

// Attachments. Each code that starts with "attachment_" is about one file, and spares the others.
var (
	ErrTooManyAttachments = problem.Define1("too_many_attachments",
		"The message has more than the limit of {limit} attachments: attach their folder as @codebase instead.",
		"Le message dépasse la limite de {limit} pièces jointes : joignez plutôt leur dossier à @codebase.")
	ErrAttachmentIncomplete = problem.Define1("attachment_incomplete",
		"{name} did not reach the host whole: attach it again.",
		"{name} n’est pas arrivé entier sur l’hôte : joignez-le de nouveau.")
	ErrAttachmentPicture = problem.Define2("attachment_picture",
		"{name} is a picture, and {model} cannot see pictures: choose a model with vision, or send the message without it.",
		"{name} est une image, et {model} ne voit pas les images : choisissez un modèle qui les voit, ou envoyez le message sans elle.")
	ErrAttachmentScanned = problem.Define1("attachment_scanned",
		"{name} has no text, as with a scanned document: run it through OCR, or attach its pages as pictures.",
		"{name} ne contient pas de texte, comme un document numérisé : passez-le à l’OCR, ou joignez ses pages en images.")
	ErrAttachmentEmpty = problem.Define1("attachment_empty",
		"{name} has no text: check that it is the right file.",
		"{name} ne contient pas de texte : vérifiez que c’est le bon fichier.")
	ErrAttachmentEncrypted = problem.Define1("attachment_encrypted",
		"{name} is encrypted: save a copy without the password, and attach that.",
		"{name} est chiffré : joignez-en une copie sans mot de passe.")
	ErrAttachmentDamaged = problem.Define1("attachment_damaged",
		"{name} is damaged or cut short: export or download it again.",
		"{name} est endommagé ou tronqué : exportez-le ou téléchargez-le de nouveau.")
	ErrAttachmentOldOffice = problem.Define1("attachment_old_office",
		"{name} is in an old Office format: save it as DOCX or PDF.",
		"{name} est dans un ancien format Office : enregistrez-le en DOCX ou en PDF.")
	ErrAttachmentEncoding = problem.Define1("attachment_encoding",
		"{name} is not in UTF-8 or UTF-16, so its accents would be lost: save it as UTF-8.",
		"{name} n’est ni en UTF-8 ni en UTF-16, et perdrait ses accents : enregistrez-le en UTF-8.")
	ErrAttachmentZeroBytes = problem.Define1("attachment_zero_bytes",
		"{name} holds zero bytes, as binary files do: remove them, or attach text, PDF, DOCX or a picture.",
		"{name} contient des octets nuls, comme un fichier binaire : retirez-les, ou joignez du texte, un PDF, un DOCX ou une image.")
	ErrAttachmentKind = problem.Define1("attachment_kind",
		"{name} is not a kind of file that can be attached: use text, PDF, DOCX, PNG, JPEG, GIF or WebP.",
		"{name} n’est pas d’un type que l’on peut joindre : utilisez du texte, PDF, DOCX, PNG, JPEG, GIF ou WebP.")
	ErrAttachmentTooLong = problem.Define2("attachment_too_long",
		"{name} holds more than the limit of {limit} MiB of text: attach a part of it.",
		"{name} dépasse la limite de {limit} Mio de texte : joignez-en une partie.")
	ErrAttachmentUnpacked = problem.Define2("attachment_unpacked",
		"{name} unpacks to more than the limit of {limit} MiB: attach a part of it.",
		"{name} dépasse la limite de {limit} Mio une fois décompressé : joignez-en une partie.")
	ErrAttachmentTooComplex = problem.Define3("attachment_too_complex",
		"{name} is damaged, or needs more than the limits of {limit} MiB and {minutes} minutes for a PDF: attach a part of it.",
		"{name} est endommagé, ou dépasse les limites de {limit} Mio et {minutes} minutes pour un PDF : joignez-en une partie.")
	ErrIndexPaths = problem.Define1("index_paths",
		"@codebase is full (the limit is {limit} attachments for a project): remove an attachment first.",
		"@codebase est plein (la limite est de {limit} éléments joints par projet) : retirez-en d’abord un.")
	ErrIndexFiles = problem.Define1("index_files",
		"@codebase is full (the limit is {limit} files for a project): remove an attachment first.",
		"@codebase est plein (la limite est de {limit} fichiers par projet) : retirez d’abord un élément joint.")
)

// Workspaces.
var (
	ErrNotHandedOver = problem.Define("not_handed_over",
		"This conversation belongs to a workspace on another device: choose “Continue on phone” there to hand it over.",
		"Cette conversation appartient à l’espace de travail d’un autre appareil : choisissez-y « Continuer sur le téléphone ».")
	ErrEarlierPairing = problem.Define2("earlier_pairing",
		"This conversation was started in this folder under another pairing. If that pairing is no longer used, run “myai-relay devices transfer {old} {new}” on the host, which revokes it.",
		"Cette conversation a commencé dans ce dossier sous une autre association. Si celle-ci ne sert plus, lancez « myai-relay devices transfer {old} {new} » sur l’hôte, ce qui la révoque.")
	ErrOtherFolder = problem.Define1("other_folder",
		"This conversation works in the folder “{folder}”: open that folder to go on, or start a new chat.",
		"Cette conversation travaille dans le dossier « {folder} » : ouvrez-le pour la poursuivre, ou commencez-en une autre.")
	ErrNotShared = problem.Define("not_shared",
		"That workspace is closed, or not shared with this device: open and share it first.",
		"Cet espace de travail est fermé, ou n’est pas partagé avec cet appareil : ouvrez-le et partagez-le d’abord.")
	ErrWorkspaceSilent = problem.Define("workspace_silent",
		"That workspace is not answering: try again when it is online.",
		"Cet espace de travail ne répond pas : réessayez quand il sera en ligne.")
	ErrGatewayMayNotDecide = problem.Define("gateway_may_not_decide",
		"Approving from a gateway is turned off: answer at the workspace or on a paired phone.",
		"L’approbation depuis une passerelle est désactivée : répondez dans l’espace de travail ou sur un téléphone associé.")
	ErrDecideAtWorkspace = problem.Define("decide_at_workspace",
		"A change to a secret, or access outside the workspace, is decided at the workspace: answer it there.",
		"La modification d’un secret, ou un accès hors de l’espace de travail, se décide dans celui-ci : répondez-y.")
	// ErrPathNotShown is one answer for all causes, so that it does not tell which hidden files exist.
	ErrPathNotShown = problem.Define("path_not_shown",
		"That path is not shown: it is missing, ignored, protected or outside the workspace.",
		"Ce chemin n’est pas montré : il est absent, ignoré, protégé ou hors de l’espace de travail.")
	ErrTooLargeToShow = problem.Define1("too_large_to_show",
		"That file is over {limit} MiB, too large to show.",
		"Ce fichier dépasse {limit} Mio : il est trop grand pour être montré.")
	ErrNotTextToShow = problem.Define("not_text_to_show",
		"That file is not UTF-8 text, so it cannot be shown.",
		"Ce fichier n’est pas du texte en UTF-8 : il ne peut pas être montré.")
)

// RaisedByClients are the codes that TypeScript clients raise too, and so need in English as well.
var RaisedByClients = []problem.Code{
	ErrRevoked.Code, ErrMessageTooLarge.Code,
	ErrNotShared.Code, ErrPathNotShown.Code, ErrTooLargeToShow.Code, ErrNotTextToShow.Code,
}
