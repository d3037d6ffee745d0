//nolint:misspell // Half of it is French.
package protocol

import "myai-relay/agentloop/problem"

// Tasks and workers.
var (
	ErrNotTask = problem.Define("not_task",
		"This conversation is not a worker's task.",
		"Cette conversation n’est pas une tâche d’un exécutant.")
	ErrTaskClosed = problem.Define("task_closed",
		"This task was merged or discarded: start a new one.",
		"Cette tâche a été fusionnée ou abandonnée : lancez-en une autre.")
	ErrTaskRunning = problem.Define("task_running",
		"This task is still working: wait for it, or stop it first.",
		"Cette tâche est encore en cours : attendez-la, ou arrêtez-la d’abord.")
	ErrTaskClosing = problem.Define("task_closing",
		"This task is being merged or discarded: wait for that to end.",
		"Cette tâche est en cours de fusion ou d’abandon : attendez la fin de l’opération.")
	ErrWorkerBusy = problem.Define2("worker_busy",
		"The worker {worker} is at its limit of {limit} tasks at once: wait for one to end, or stop one.",
		"L’exécutant {worker} a atteint sa limite de {limit} tâches à la fois : attendez la fin de l’une d’elles, ou arrêtez-en une.")
	ErrFolderBusy = problem.Define2("folder_busy",
		"{folder} is not a git repository with a commit, so it runs one task at a time: wait for “{title}”, or stop that task.",
		"{folder} n’est pas un dépôt git avec un commit, et n’accepte donc qu’une tâche à la fois : attendez « {title} », ou arrêtez cette tâche.")
	ErrGatewayMayNotClose = problem.Define("gateway_may_not_close",
		"A gateway may not give approvals on this host, so it cannot merge or discard a task: do it from the phone page or VS Code.",
		"Une passerelle ne peut rien approuver sur cet hôte, ni donc fusionner ou abandonner une tâche : faites-le depuis la page du téléphone ou VS Code.")
	ErrWorkerNotShared = problem.Define1("worker_not_shared",
		"The worker {worker} does not serve this device: name the device after --share there.",
		"L’exécutant {worker} ne sert pas cet appareil : nommez-y l’appareil après --share.")
	ErrNotWorker = problem.Define("not_worker",
		"That workspace is not a worker's: run “myai-agent serve” on its machine.",
		"Cet espace de travail n’est pas celui d’un exécutant : lancez « myai-agent serve » sur sa machine.")
	ErrWorkerSilent = problem.Define1("worker_silent",
		"The worker {worker} did not answer: check that “myai-agent serve” is running there, then try again.",
		"L’exécutant {worker} n’a pas répondu : vérifiez que « myai-agent serve » y fonctionne, puis réessayez.")
	ErrMoveOutdated = problem.Define("move_outdated",
		"The conversation went on while its files were being sent: send it again.",
		"La conversation a continué pendant l’envoi de ses fichiers : envoyez-la de nouveau.")
)
